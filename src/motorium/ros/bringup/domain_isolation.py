"""Isolation of demos, tests and benchmarks from each other and from any real robot."""

import os
import secrets
import socket

from motorium.errors import MotoriumError
from motorium.ros.runtime.instance_lock import acquire_instance_lock

_DOMAIN_IDS = range(1, 101)  # Omits the default domain, and those whose ports are ephemeral.
_domain_locks: list[socket.socket] = []


def isolate_ros_domain() -> None:
    """Confine this process and its children to loopback, an unused domain and a new partition."""
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):  # It ignores the discovery range.
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    os.environ |= {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_DOMAIN_ID": str(_acquire_domain_id()),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"motorium_{secrets.token_hex(4)}",
    }


def _acquire_domain_id() -> int:
    """Lock a domain that no other isolated process holds, until the next call or process exit."""
    for domain_id in secrets.SystemRandom().sample(_DOMAIN_IDS, len(_DOMAIN_IDS)):
        if lock := acquire_instance_lock(f"domain {domain_id}"):
            break
    else:
        raise MotoriumError(f"All {len(_DOMAIN_IDS)} isolated ROS domains are in use on this host.")
    for previous_lock in _domain_locks:
        previous_lock.close()
    _domain_locks[:] = [lock]
    return domain_id
