"""Loss of IP packets between two processes, in a network namespace of this process's own.

It needs root, iproute2 and nftables. A message that exceeds the MTU is lost with any fragment.
"""

import os
import re
import subprocess

_MTU_BYTES = 1500  # Of Ethernet and Wi-Fi.
_BEFORE_REASSEMBLY = -450  # A netfilter priority.


def enter_network_namespace() -> None:
    """Confine this process and its children to a new loopback interface, and to UDP."""
    os.unshare(os.CLONE_NEWNET | os.CLONE_NEWNS)
    subprocess.run(["ip", "link", "set", "lo", "mtu", str(_MTU_BYTES), "up"], check=True)
    # On one host, Fast DDS uses shared memory unless it cannot create any.
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "ro", "tmpfs", "/dev/shm"], check=True)


def drop_packets(first_pid: int, second_pid: int, loss_percent: int) -> None:
    """Drop random packets in both directions. Call `enter_network_namespace` first."""
    first_ports, second_ports = map(_format_udp_ports, (first_pid, second_pid))
    rules = f"""
        table ip loss {{
            chain output {{
                type filter hook output priority 0
                udp sport {first_ports} udp dport {second_ports} meta mark set 1
                udp sport {second_ports} udp dport {first_ports} meta mark set 1
            }}
            chain input {{
                type filter hook prerouting priority {_BEFORE_REASSEMBLY}
                meta mark 1 counter numgen random mod 100 < {loss_percent} counter drop
            }}
        }}
    """
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)


def read_packet_counts() -> tuple[int, int]:
    """Return how many packets were sent between the two processes, and how many were dropped."""
    rules = subprocess.check_output(["nft", "list", "table", "ip", "loss"], text=True)
    sent_count, dropped_count = map(int, re.findall(r"packets (\d+)", rules))
    return sent_count, dropped_count


def _format_udp_ports(pid: int) -> str:
    sockets = subprocess.check_output(["ss", "-HOanup"], text=True).splitlines()
    ports = {line.split()[3].rpartition(":")[2] for line in sockets if f"pid={pid}," in line}
    return f"{{ {', '.join(sorted(ports))} }}"
