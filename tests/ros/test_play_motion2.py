"""The exported motions file against ROS's parameter parser and play_motion2's type checks."""

import numpy as np
import rclpy
from rclpy.parameter import Parameter

from motorium.formats.play_motion2 import to_motion_key, write_motions
from motorium.formats.trajectory_export import Performance

# Apart from the first, these need escaping as a YAML string or as a parameter name.
MOTION_NAMES = ["wave", "挥手", "1e3", "on", "../x", 'a: "b" #c\\', "👋"]


def test_ros_parses_every_motion_with_the_types_that_play_motion2_requires(tmp_path):
    expected_positions = np.array([[0.0, 1.0], [1e-9, -2.0], [0.0, 0.0]])
    motion = Performance(
        ("1", "y"), np.array([1.0, 2.0, 3.0]), expected_positions, np.zeros_like(expected_positions)
    )
    motions_file = tmp_path / "motions.yaml"
    write_motions(motions_file, dict.fromkeys(MOTION_NAMES, motion))
    context = rclpy.Context()
    context.init(args=["--ros-args", "--params-file", str(motions_file)])
    node = rclpy.create_node(
        "play_motion2", context=context, automatically_declare_parameters_from_overrides=True
    )
    parameters = node.get_parameters_by_prefix("motions")
    node.destroy_node()
    context.shutdown()

    assert {name.split(".")[0] for name in parameters} == set(map(to_motion_key, MOTION_NAMES))
    for name in MOTION_NAMES:
        joints, positions, times, title = (
            parameters[f"{to_motion_key(name)}.{key}"]
            for key in ("joints", "positions", "times_from_start", "meta.name")
        )
        assert (joints.value, title.value) == (["1", "y"], name)
        assert positions.type_ == times.type_ == Parameter.Type.DOUBLE_ARRAY
        np.testing.assert_allclose(
            np.reshape(positions.value, (len(times.value), 2)), expected_positions, atol=1e-6
        )
