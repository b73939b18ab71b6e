"""The `teach` action of the recognition node."""

from itertools import groupby

import numpy as np
import pytest
from motorium_interfaces.action import Teach

from tests.helpers.recordings import generate_skeletons, to_observations
from tests.ros.nodes.observation_publisher import ObservationPublisher

pytestmark = pytest.mark.slow


def test_each_take_has_a_countdown_and_a_quality_report(harness, tmp_path):
    harness.start_nodes(["action_recognition"], memory=str(tmp_path / "memory"))
    source = ObservationPublisher(harness)
    feedback = []

    def wait_for_recording(take_number):
        harness.wait_until(
            lambda: (
                feedback and (feedback[-1].take, feedback[-1].phase) == (take_number, "recording")
            ),
            f"take {take_number} to start",
        )

    goal = harness.teach(
        lambda message: feedback.append(message.feedback),
        name="kick",
        takes=3,
        countdown=0.3,
        duration=4.0,
    )
    takes = [
        generate_skeletons(1, "kick", pause=1.5),
        generate_skeletons(2, pause=5),  # Idle.
        generate_skeletons(3, "kick", pause=1.5),
    ]
    for take_number, skeletons in enumerate(takes, 1):
        wait_for_recording(take_number)
        source.publish_frames(to_observations(skeletons))
    result = harness.wait_for_result(goal)
    assert (result.error_code, result.examples) == (Teach.Result.OK, 2)
    reports = [(report.kept, report.number) for report in result.verdicts]
    assert reports == [(True, 1), (False, 0), (True, 2)]
    assert "Too little motion" in feedback[-1].verdicts[1].message
    phases = [
        phase for phase, _ in groupby(update.phase for update in feedback if update.take == 2)
    ]
    assert phases == ["countdown", "recording", "learning"]
    assert all(0 <= update.countdown <= 0.3 for update in feedback)

    invalid_goals = [{"takes": 0}, {"countdown": np.nan}, {"duration": np.inf, "countdown": 50.0}]
    for fields in invalid_goals:
        assert harness.teach_and_wait(name="x", **fields).error_code == Teach.Result.REFUSED
    goal = harness.teach(name="x", countdown=50.0)
    goal.cancel_goal_async()
    assert harness.wait_for_result(goal).error_code == Teach.Result.CANCELLED
