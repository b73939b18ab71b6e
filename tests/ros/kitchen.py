"""The kitchen world in Gazebo, with direct access to object poses that bypasses the graph."""

import time
from dataclasses import replace

import numpy as np

from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.utils.rotations import convert_to_matrices
from tests.ros.gazebo_world import connect_to_world
from tests.ros.harness import MOTION_THRESHOLD_RAD_PER_S

FETCH_TIMEOUT_S = 180.0  # A loaded machine simulates slower than real time.
RECORD_RATE_HZ = 20
POSITION_TOLERANCE_M = 0.015  # Between a set position and the noisy one in the world state.
SETTLING_RATE_HZ = 1000  # Above Gazebo's rate of 60 Hz, so that every message is counted.
SETTLING_MESSAGE_COUNT = 30  # Half a second of poses, in which a released object comes to rest.


class GazeboKitchen:
    """Starts Gazebo and the stages, and waits until they can manipulate objects."""

    def __init__(self, harness, memory, world="kitchen", robot=""):
        self.harness = harness
        harness.start_gazebo(world=world, robot=robot)
        stage_names = process_specs.get_stage_names()
        self.nodes = harness.start_nodes(stage_names, memory=str(memory), robot=robot)
        harness.observer.wait_for_scene()
        self._world = connect_to_world(harness)

    def set_object_position(self, name, position):
        assert self._world.set_position(name, position)

    def set_object_positions(self, objects):
        """Move all objects but the first, which is static, and wait for the world state."""
        targets = objects.places
        for name in objects.names[1:]:
            self.set_object_position(name, targets[name])

        def is_updated():
            observed = self.harness.observer.objects
            expected = [targets[name] for name in observed.names]
            return np.abs(observed.positions - expected).max() < POSITION_TOLERANCE_M

        self.harness.wait_until(is_updated, "the new object positions")

    def fetch(self, name, new_position=None):
        """Perform `fetch` and return its result. Move the object to `new_position` mid-reach."""
        steps = [""]
        goal = self.harness.perform(
            "fetch", lambda message: steps.append(message.feedback.step), object=name
        )
        result_future = goal.get_result_async()

        def is_reaching():
            is_moving = states and np.abs(states[-1].velocity).max() > MOTION_THRESHOLD_RAD_PER_S
            return is_moving and "reach" in steps[-1]

        if new_position is not None:
            # The observer's own deep queue can lag by more than the duration of the reach.
            states = self.harness.record_messages(topics.JOINT_STATES, qos=1)
            self.harness.wait_until(lambda: result_future.done() or is_reaching(), "the reach")
            assert not result_future.done(), result_future.result()
            self.set_object_position(name, new_position)
        self.harness.wait_until(result_future.done, "the fetch to end", FETCH_TIMEOUT_S)
        return result_future.result().result

    def perform_and_record(self, name, objects):
        """Perform `name`, and return its result and the true poses of `objects` until they rest."""
        self._world.start_recording(RECORD_RATE_HZ)
        result_future = self.harness.perform(name).get_result_async()

        def is_done():
            time.sleep(1 / RECORD_RATE_HZ)  # Decoding every joint state would slow Gazebo down.
            return result_future.done()

        self.harness.wait_until(is_done, "the goal to end", FETCH_TIMEOUT_S)
        history = []
        for poses in self._finish_recording(RECORD_RATE_HZ):
            object_poses = [poses[object_name] for object_name in objects.names]
            positions, quaternions = map(np.array, zip(*object_poses, strict=True))
            rotations = convert_to_matrices(quaternions)
            history.append(replace(objects, positions=positions, rotations=rotations))
        return result_future.result().result, history

    def read_ground_truth_positions(self):
        """Return the position of each Gazebo entity by name, in metres."""
        self._world.start_recording(SETTLING_RATE_HZ)
        poses = self._finish_recording(SETTLING_MESSAGE_COUNT)[-1]
        return {name: np.array(position) for name, (position, _) in poses.items()}

    def _finish_recording(self, extra_message_count):
        """Wait for more than `extra_message_count` further messages, and return the recording."""
        count = self._world.get_message_count() + extra_message_count
        self.harness.wait_until(lambda: self._world.get_message_count() > count, "Gazebo's poses")
        return self._world.stop_recording()
