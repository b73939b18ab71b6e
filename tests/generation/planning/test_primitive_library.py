import numpy as np

from motorium.generation.planning import primitive_library
from tests.generation.harness import build_motion_spec, build_retargeted_action


def test_evicted_action_is_relearned_identically(robot, monkeypatch):
    monkeypatch.setattr(primitive_library, "MAX_PRIMITIVE_COUNT", 2)
    library = primitive_library.PrimitiveLibrary(robot)
    paths = []
    for amplitude in (0.5, 1.0, 1.5, 0.5):
        action = build_retargeted_action(["left_elbow"], [0, amplitude, 0])
        paths.append(library.compute_path(build_motion_spec(action), robot.home, 0.01))
        assert library._primitive_count <= 2
    np.testing.assert_array_equal(paths[0], paths[-1])


def test_blend_of_learned_actions_learns_nothing(robot, monkeypatch):
    library = primitive_library.PrimitiveLibrary(robot)
    actions = [build_retargeted_action(["left_elbow"], [0, peak, 0]) for peak in (0.5, 1.5)]
    paths = [library.compute_path(build_motion_spec(item), robot.home, 0.01) for item in actions]
    monkeypatch.delattr(primitive_library.PrimitiveNetwork, "learn")
    blend = library.compute_path(build_motion_spec(*actions, shares=(0.5, 0.5)), robot.home, 0.01)
    np.testing.assert_allclose(blend, np.mean(paths, axis=0), atol=1e-6)


def test_rollout_keeps_the_timing_of_its_take(robot):
    times = np.linspace(0, 2.004, 201)
    action = build_retargeted_action(
        ["left_elbow"], 1 - np.cos(2 * np.pi * times), duration_s=2.004
    )
    library = primitive_library.PrimitiveLibrary(robot)
    path = library.compute_path(build_motion_spec(action), robot.home, 0.01)
    expected = 1 - np.cos(2 * np.pi * 0.01 * np.arange(190))
    np.testing.assert_allclose(
        path[:190, robot.joint_names.index("left_elbow")], expected, atol=0.005
    )
