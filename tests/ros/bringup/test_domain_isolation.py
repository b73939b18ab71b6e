"""Allocation of isolated ROS domains."""

import os

import pytest

from motorium.errors import MotoriumError
from motorium.ros.bringup import domain_isolation


def test_locked_domain_is_never_shared(monkeypatch):
    locked_id = int(os.environ["ROS_DOMAIN_ID"])  # Held by this test's `isolated_domain` fixture.
    monkeypatch.setattr(domain_isolation, "_DOMAIN_IDS", range(locked_id, locked_id + 1))
    with pytest.raises(MotoriumError, match="domains are in use"):
        domain_isolation.isolate_ros_domain()


def test_zenoh_is_replaced_by_a_middleware_that_stays_on_loopback():
    os.environ["RMW_IMPLEMENTATION"] = "rmw_zenoh_cpp"
    domain_isolation.isolate_ros_domain()
    assert os.environ["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"
