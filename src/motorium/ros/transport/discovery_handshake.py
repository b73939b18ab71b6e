"""Confirmation that a subscriber's process has discovered this node's publishers."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from motorium.parameters.timeouts import STATUS_PERIOD_S

# Polls are counted instead of seconds, so that a stall of this process is no timeout.
MAX_POLL_COUNT = round(4.0 / STATUS_PERIOD_S)  # Fast DDS repeats lost discovery data within 3 s.

_PARTICIPANT_ID_BYTES = 12  # The prefix of a GID.


class DiscoveryHandshake:
    """Calls a service of the subscriber's node, since discovery can be one-sided for seconds.

    A best-effort subscriber drops the messages of a publisher that it has not discovered, although
    that publisher counts it. A process discovers publishers in their order of creation, so a
    response shows that it knows all that are older than the service's client. A node that does not
    respond is accepted after MAX_POLL_COUNT polls.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}  # By the name of the subscriber's node.
        self._remaining_poll_counts: dict[bytes, int] = {}  # By participant ID.

    @property
    def is_complete(self) -> bool:
        """Whether each subscriber of the last poll has responded, or has timed out."""
        return not any(self._remaining_poll_counts.values())

    def poll(self, node_name: str, subscribers: Iterable[Any]) -> None:
        """Send a request unless the handshake is complete. Call it once a tick.

        Args:
            subscribers: The endpoint info of `node_name`. A restarted node has new endpoints.
        """
        ids = {bytes(subscriber.endpoint_gid[:_PARTICIPANT_ID_BYTES]) for subscriber in subscribers}
        self._remaining_poll_counts = {
            key: max(self._remaining_poll_counts.get(key, MAX_POLL_COUNT) - 1, 0) for key in ids
        }
        if self.is_complete:
            return
        if node_name not in self._clients:
            service_name = f"{node_name}/get_parameters"
            self._clients[node_name] = self._node.create_client(GetParameters, service_name)
        if (client := self._clients[node_name]).service_is_ready():
            future = client.call_async(GetParameters.Request())
            future.add_done_callback(partial(self._on_response, ids))

    def _on_response(self, participant_ids: set[bytes], _: object) -> None:
        self._remaining_poll_counts |= dict.fromkeys(participant_ids, 0)
