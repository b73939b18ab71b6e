"""What `motorium robot check` reads from the ROS graph, and what it concludes."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from motorium.messages import JointState, Odometry
from motorium.parameters.simulation import SIMULATION_TOPIC_PREFIX
from motorium.trackers.transform_tree import TransformTree


class Level(StrEnum):
    """An error prevents motion or makes it unsafe. A warning degrades it."""

    OK = "ok"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class Finding:
    """The result of one check of `subject`. Unless it is OK, `message` says what to change."""

    level: Level
    subject: str
    message: str


@dataclass(frozen=True)
class ControllerStatus:
    """The node that takes the trajectories of one of the profile's controllers.

    Attributes:
        is_active: None if the node does not report it.
        parameters: The settings of a joint_trajectory_controller, else empty.
        is_remote: Whether it is a foreign controller that may be on another host.
    """

    node_name: str
    is_active: bool | None = None
    parameters: Mapping[str, object] = field(default_factory=dict)
    is_remote: bool = False


@dataclass(frozen=True)
class GraphSnapshot:
    """The graph during `duration_s`. `namespace` is the one in which Motorium would run.

    Attributes:
        joint_states: Each message with its time of receipt, in seconds of this host's wall clock.
        controllers: By the profile's name, or "" for its unnamed one. Absent if none was found.
        subscribed_types, published_types: The type names of other nodes, by full topic name.
        manager_parameters: The settings of the controller manager, or empty without one.
    """

    duration_s: float
    joint_states: Sequence[tuple[float, JointState]] = ()
    joint_state_sources: Sequence[str] = ()
    controllers: Mapping[str, ControllerStatus] = field(default_factory=dict)
    subscribed_types: Mapping[str, set[str]] = field(default_factory=dict)
    published_types: Mapping[str, set[str]] = field(default_factory=dict)
    manager_parameters: Mapping[str, object] = field(default_factory=dict)
    odometry: Odometry | None = None
    transforms: TransformTree = field(default_factory=TransformTree)
    namespace: str = "/"

    @property
    def is_simulated(self) -> bool:
        """Whether a simulated body is being commanded, and no other robot was discovered."""
        if self.controllers or len(self.joint_state_sources) > 1:
            return False
        prefix = posixpath.join(self.namespace, SIMULATION_TOPIC_PREFIX)
        return any(types for name, types in self.published_types.items() if name.startswith(prefix))

    def get_subscribed_types(self, topic: str) -> set[str]:
        """Return the types with which nodes subscribe to `topic`, which may be relative."""
        return self.subscribed_types.get(posixpath.join(self.namespace, topic), set())

    def get_published_types(self, topic: str) -> set[str]:
        """Return the types with which nodes publish `topic`, which may be relative."""
        return self.published_types.get(posixpath.join(self.namespace, topic), set())


def list_topics(types_by_topic: Mapping[str, set[str]], *type_names: str) -> str:
    """Return the topics that have one of `type_names` as text, or "none"."""
    topics = [topic for topic, types in types_by_topic.items() if types & set(type_names)]
    return ", ".join(sorted(topics)) or "none"
