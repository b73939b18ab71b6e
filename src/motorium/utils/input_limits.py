"""Upper bounds on the size of input. Each is far above real use."""

from motorium.errors import RecordingError

MAX_JOINT_COUNT = 1000  # Per skeleton.
MAX_PERSON_COUNT = 100  # Per message.
MAX_RECOGNIZED_PERSON_COUNT = 6  # At one time. Each adds the cost of one stream.
MAX_RECENT_EVENT_COUNT = 20  # The latest events, whose motion is kept in RAM.
TRACK_RETENTION_S = 10.0  # The track of an undetected person expires after this.
MAX_OBJECT_COUNT = 100  # Per file or message.
MAX_SCENE_OBJECT_COUNT = 1000  # In the robot's scene, from all messages.
MAX_OBJECT_ROW_COUNT = 2_000_000  # Per objects CSV: an hour of 18 objects at 30 Hz.
MAX_LABEL_COUNT = 100_000  # Rows per index.
MAX_TREE_DEPTH = 100  # Levels of a joint hierarchy or a TF tree.
MAX_FRAME_RATE_HZ = 10_000.0  # As stated by a BVH header or by the `fps` option.
MAX_LINE_LENGTH = 1_000_000  # Characters per line of a text file.
MAX_MESSAGE_BYTES = 4_000_000  # Per serialized ROS message.


def check_person_count(count: int) -> None:
    """Raise a `RecordingError` if `count` exceeds `MAX_PERSON_COUNT`."""
    if count > MAX_PERSON_COUNT:
        raise RecordingError(f"The person count {count} exceeds the limit of {MAX_PERSON_COUNT}.")
