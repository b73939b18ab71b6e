"""Speed and separation monitoring on a running graph, from the tracker's topic to the studio."""

import threading
import time

import numpy as np
import pytest

from motorium.body import BONES, Joint, impute_joints
from motorium.messages import ErrorCode
from motorium.ros import topics
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import MESSAGE_FACTORY

pytestmark = pytest.mark.slow

FRAME_PERIOD_S = 1 / 30
STANDING_POINTS = impute_joints(to_motion(generate_skeletons(9, pause=0.1))).points[0]
NEAR_DISTANCE_M = 0.55  # Within the reach of a kick.
FAR_DISTANCE_M = 5.0
MIN_CLEARANCE_M = 0.15  # From an ankle to a bone: the radii of a foot and of a leg.


class StandingPerson:
    """Context manager that publishes a person who faces the robot from `distance_m` ahead."""

    def __init__(self, node):
        self.distance_m, self.frame_id = NEAR_DISTANCE_M, "odom"
        topic = topics.SKELETON
        self._publisher = node.create_publisher(topic.message_type, topic.name, topic.qos)
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._publish_frames)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop_event.set()
        self._thread.join()

    @property
    def points(self):
        x, y, _ = STANDING_POINTS[Joint.PELVIS]
        return STANDING_POINTS + np.array([self.distance_m - x, -y, 0])

    def _publish_frames(self):
        while not self._stop_event.wait(FRAME_PERIOD_S):
            message = MESSAGE_FACTORY.build_skeleton(time.time(), self.points, "ann", self.frame_id)
            self._publisher.publish(MESSAGE_FACTORY.serialize_message(message))


@pytest.fixture
def person(harness, action_memory):
    """A person who is placed near the robot of a running graph."""
    harness.start_graph(action_memory)
    people = harness.record_messages(topics.PEOPLE)
    with StandingPerson(harness.observer.node) as standing_person:
        harness.wait_until(lambda: len(people) > 10, "the person to be placed")
        yield standing_person


def compute_ankle_clearance(robot, joint_states, person_points):
    """Return the minimum distance in meters from the robot's ankles to the person's bones."""
    links = [robot.profile.landmarks[joint] for joint in (Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE)]
    bone_points = np.vstack([np.linspace(*person_points[list(bone)]) for bone in BONES])
    clearances = []
    for state in joint_states:
        indices = [state.joint_names.index(name) for name in robot.joint_names]
        ankles = robot.compute_link_positions(state.positions[indices], links)
        clearances.append(np.linalg.norm(ankles[:, None] - bone_points, axis=2).min())
    return min(clearances)


def test_kick_stops_short_of_a_person_and_resumes_when_they_leave(harness, person, robot):
    states = harness.record_messages(topics.SEPARATION_STATE)
    joint_states, near_points = harness.observer.joint_states, person.points
    goal = harness.perform("kick")
    harness.wait_until(lambda: states and states[-1].speed_scale == 0, "the robot to wait")
    assert states[-1].person_id == "ann"
    sample_count = len(joint_states) + 20
    harness.wait_until(lambda: len(joint_states) > sample_count, "more joint states")
    harness.wait_for_zero_velocity()
    assert harness.observer.results == []
    assert compute_ankle_clearance(robot, joint_states, near_points) > MIN_CLEARANCE_M

    person.distance_m = FAR_DISTANCE_M
    assert harness.wait_for_result(goal).error_code == ErrorCode.OK
    harness.observer.drain_joint_states()
    assert compute_ankle_clearance(robot, joint_states, near_points) < MIN_CLEARANCE_M


@pytest.mark.browser
def test_studio_names_the_person_for_whom_the_robot_waits(harness, person):
    from tests.studio.browser import launch_chromium, open_page, run_studio  # It may skip.

    with (
        run_studio() as (address, _),
        launch_chromium() as browser,
        open_page(browser, address) as studio,
    ):
        studio.wait_for_text(".viewport span", "ann")
        harness.perform("kick")
        studio.wait_for_transient_text("Waiting for person ann")
