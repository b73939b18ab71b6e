"""Which subscribers of a command topic the gate and `robot check` count as controllers."""

import pytest

from motorium.ros.transport.graph_monitor import is_controller


@pytest.mark.parametrize(
    ("node_name", "published_type_name", "expected"),
    [
        ("trajectory_streamer", "std_msgs/msg/Float64MultiArray", True),
        ("vendor_driver", "sensor_msgs/msg/JointState", True),
        ("rosbag2_recorder", "rosbag2_interfaces/msg/WriteSplitEvent", False),
    ],
)
def test_controller_is_identified_by_name_or_publications(node_name, published_type_name, expected):
    assert is_controller(node_name, [published_type_name]) == expected
