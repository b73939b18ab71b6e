"""The routing table: which stages consume each message type.

The offline simulator delivers messages by this table, and the ROS graph by the topics of
`ros.topics.STAGE_TOPICS`. The tracker's input, which only ingestion reads, is not listed.
"""

from collections.abc import Mapping
from enum import StrEnum

from motorium import messages
from motorium.messages.signals import PendingAction, TeachingState


class StageName(StrEnum):
    """The five stages in the order of flow. Each value is the name of the stage's node."""

    INGESTION = "pose_ingestion"
    RECOGNITION = "action_recognition"
    SEQUENCING = "basal_ganglia_sequencing"
    TRANSLATION = "cerebellum_translation"
    GENERATION = "trajectory_generation"


CONSUMERS: Mapping[type, tuple[StageName, ...]] = {
    messages.Observation: (StageName.RECOGNITION, StageName.TRANSLATION),
    messages.Objects: (StageName.GENERATION,),
    messages.People: (StageName.GENERATION,),
    messages.RecognitionUpdate: (StageName.SEQUENCING,),
    PendingAction: (StageName.SEQUENCING,),
    TeachingState: (StageName.SEQUENCING,),
    messages.EnvironmentState: (StageName.SEQUENCING,),
    messages.MotionCommand: (StageName.TRANSLATION,),
    messages.Heartbeat: (StageName.TRANSLATION, StageName.GENERATION),
    messages.MotionSpec: (StageName.GENERATION,),
    messages.JointTarget: (StageName.GENERATION,),
    messages.MotionStatus: (StageName.SEQUENCING,),
    messages.GateState: (StageName.SEQUENCING,),
    messages.WorldState: (StageName.SEQUENCING,),
    messages.JointState: (StageName.GENERATION,),
    messages.Odometry: (StageName.GENERATION,),
    messages.Grip: (StageName.GENERATION,),
}


def get_consumers(message_type: type, producer: StageName | None) -> list[StageName]:
    """Return the stages that receive a message from `producer`, which is None for the robot.

    A stage never receives its own output: sequencing's MotionStatus goes to the user, and
    generation's Grip to the robot.
    """
    return [stage for stage in CONSUMERS.get(message_type, ()) if stage is not producer]
