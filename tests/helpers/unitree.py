"""Unitree's messages as `rosbags` classes, with the fields of unitree_ros2's definitions."""

from rosbags.typesys import get_types_from_msg

from tests.helpers.tracker_messages import TrackerMessageFactory

_TARGET = "uint8 mode;float32 q;float32 dq;float32 tau;float32 kp;float32 kd"
_GO_HEADER = "uint8[2] head;uint8 level_flag;uint8 frame_reserve;uint32[2] sn;uint32[2] version"
# The states have only the fields that Motorium reads.
_DEFINITIONS = {
    "unitree_hg/msg/MotorCmd": f"{_TARGET};uint32 reserve",
    "unitree_hg/msg/LowCmd": "uint8 mode_pr;uint8 mode_machine;MotorCmd[35] motor_cmd;"
    "uint32[4] reserve;uint32 crc",
    "unitree_hg/msg/MotorState": "float32 q;float32 dq",
    "unitree_hg/msg/LowState": "uint8 mode_machine;MotorState[35] motor_state",
    "unitree_go/msg/MotorCmd": f"{_TARGET};uint32[3] reserve",
    "unitree_go/msg/BmsCmd": "uint8 off;uint8[3] reserve",
    "unitree_go/msg/LowCmd": f"{_GO_HEADER};uint16 bandwidth;MotorCmd[20] motor_cmd;BmsCmd bms_cmd;"
    "uint8[40] wireless_remote;uint8[12] led;uint8[2] fan;uint8 gpio;uint32 reserve;uint32 crc",
    "unitree_go/msg/MotorState": "float32 q;float32 dq",
    "unitree_go/msg/LowState": "MotorState[20] motor_state",
}
FACTORY = TrackerMessageFactory()
for _name, _text in _DEFINITIONS.items():
    FACTORY.typestore.register(get_types_from_msg(_text.replace(";", "\n"), _name))

# The motor of each joint that /arm_sdk moves, from Unitree's examples and not from our table.
_ARM_JOINTS = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll")


def _index_arm(side, first_index, joint_count):
    names = _ARM_JOINTS[:joint_count]
    return {f"{side}_{name}_joint": first_index + offset for offset, name in enumerate(names)}


G1_MOTOR_INDICES = {"waist_yaw_joint": 12} | _index_arm("left", 15, 5) | _index_arm("right", 22, 5)
H1_MOTOR_INDICES = {"torso_joint": 6} | _index_arm("left", 16, 4) | _index_arm("right", 12, 4)
G1_WEIGHT_INDEX = 29


def copy_over_wire(message):
    """Return `message` after serialization, so with float32 values and no shared elements."""
    data = bytearray(FACTORY.serialize_message(message))
    return FACTORY.typestore.deserialize_cdr(data, message.__msgtype__)


def build_message(message_type):
    """Return a message whose fields are zero."""
    return copy_over_wire(FACTORY.build_message(message_type))
