"""A client for a running Gazebo world, in a process of its own.

The threads of gz-transport run until their process exits, and call `getenv`. In pytest's process,
which changes its environment for every test, that can be a segmentation fault.
"""

import multiprocessing
from multiprocessing.managers import BaseManager

from motorium.ros.gazebo import bindings
from motorium.ros.gazebo.bindings import get_gz_message_class

WORLD_PREFIX = "/world/motorium"
REQUEST_TIMEOUT_MS = 5000  # Includes the discovery of the Gazebo service.


class GazeboWorldClient:
    """Each request is sent once, and returns whether Gazebo responded and accepted it."""

    def __init__(self):
        self._node = bindings.import_gz_bindings()[0].Node()
        self._pose_messages = []

    def control_world(self, **fields):
        return self._send_request("control", "WorldControl", fields)

    def set_position(self, name, position):
        """Move the entity `name` to `position`, in metres, with the identity orientation."""
        coordinates = dict(zip("xyz", position, strict=True))
        fields = {"name": name, "position": coordinates, "orientation": {"w": 1}}
        return self._send_request("set_pose", "Pose", fields)

    def start_recording(self, max_rate_hz):
        self._pose_messages = messages = []
        pose_class, topic = get_gz_message_class("Pose_V"), f"{WORLD_PREFIX}/pose/info"
        bindings.subscribe_throttled(self._node, pose_class, topic, messages.append, max_rate_hz)

    def get_message_count(self):
        return len(self._pose_messages)

    def stop_recording(self):
        """Return, for each message, the position and the xyzw quaternion by entity name."""
        bindings.unsubscribe_all(self._node)
        return [
            {
                pose.name: (
                    [getattr(pose.position, axis) for axis in "xyz"],
                    [getattr(pose.orientation, axis) for axis in "xyzw"],
                )
                for pose in message.pose
            }
            for message in self._pose_messages
        ]

    def _send_request(self, service, request_name, fields):
        types = [get_gz_message_class(name) for name in (request_name, "Boolean")]
        has_response, response = self._node.request(
            f"{WORLD_PREFIX}/{service}", types[0](**fields), *types, REQUEST_TIMEOUT_MS
        )
        return has_response and response.data


class ClientManager(BaseManager):
    """Hosts a `GazeboWorldClient` in a child process."""


ClientManager.register("create_client", GazeboWorldClient)


def connect_to_world(harness):
    """Return a proxy of a `GazeboWorldClient` that exists as long as `harness`.

    Gazebo opens a connection for its first response to a process, and drops that response unless
    the connection is up within 100 ms. This therefore repeats an empty control request, which has
    no effect on a running world.
    """
    manager = harness.enter_context(ClientManager(ctx=multiprocessing.get_context("spawn")))
    client = manager.create_client()
    harness.wait_until(client.control_world, "a connection from Gazebo")
    return client
