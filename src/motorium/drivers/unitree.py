"""Unitree's `LowCmd` for `/arm_sdk`, and `LowState`, for the classes of rclpy and `rosbags`."""

import struct
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pinocchio as pin

from motorium.drivers.driver_config import DriverConfig
from motorium.drivers.trajectory_streamer import Setpoint
from motorium.messages import JointState
from motorium.robot.model import Robot

_GO_HEAD = (0xFE, 0xEF)  # The first two bytes of unitree_go's LowCmd.
_GO_LEVEL_FLAG = 0xFF
# The checksum covers the C struct up to `crc`. Padding and the fields that stay zero are `x`.
_HG_HEADER = struct.Struct("<2B2x")
_HG_MOTOR = struct.Struct("<B3x5f4x")
_HG_TRAILER = bytes(16)
_GO_HEADER = struct.pack("<3B21x", *_GO_HEAD, _GO_LEVEL_FLAG)
_GO_MOTOR = struct.Struct("<B3x5f12x")
_GO_TRAILER = bytes(64)
_BIT_REVERSAL_TABLE = bytes(int(f"{value:08b}"[::-1], 2) for value in range(256))


class ArmSdkCodec:
    """Converts between the robot's joints and Unitree's motors.

    The weight applies to every motor of the arms and the waist, so one that the profile does not
    command would go limp without gains. It is held where it was measured.

    Args:
        command: A `LowCmd` of the driver's package, whose fields are zero. It is reused.
    """

    def __init__(self, robot: Robot, config: DriverConfig, command: Any) -> None:
        self._robot, self._config, self._command = robot, config, command
        self._data = robot.model.createData()
        self._dof_indices = [robot.model.joints[joint_id].idx_v for joint_id in robot.joint_ids]
        self._max_torques = robot.model.effortLimit[self._dof_indices]
        self._motors = [command.motor_cmd[config.motors[name].index] for name in robot.joint_names]
        self._measured_indices = {
            name: motor.index for name, motor in config.motors.items() if name in robot.urdf.joints
        }
        self._state: Any = None
        if config.interface == "unitree_go":
            command.head[:], command.level_flag = _GO_HEAD, _GO_LEVEL_FLAG

    def decode_state(self, message: Any, stamp: float) -> JointState:
        """Return the joints of a `LowState` that the URDF has, and keep it for `start_holding`."""
        self._state = message
        motors = [message.motor_state[index] for index in self._measured_indices.values()]
        positions, velocities = np.array([(motor.q, motor.dq) for motor in motors], float).T
        return JointState(stamp, tuple(self._measured_indices), positions, velocities)

    def start_holding(self) -> None:
        """Give every motor that has gains its last measured position as its target."""
        if self._config.interface == "unitree_hg":
            self._command.mode_machine = self._state.mode_machine
        for config in self._config.motors.values():
            position = self._state.motor_state[config.index].q
            if config.kp and np.isfinite(position):
                motor = self._command.motor_cmd[config.index]
                motor.mode, motor.q, motor.kp, motor.kd = (
                    config.mode,
                    position,
                    config.kp,
                    config.kd,
                )

    def encode_command(self, setpoint: Setpoint) -> Any:
        """Return the `LowCmd` for `setpoint`, with gravity torques for an upright pelvis."""
        configuration = self._robot.to_configuration(setpoint.positions)
        gravity = pin.computeGeneralizedGravity(self._robot.model, self._data, configuration)
        torques = np.clip(gravity[self._dof_indices], -self._max_torques, self._max_torques)
        rows = np.column_stack([setpoint.positions, setpoint.velocities, torques]).tolist()
        for motor, row in zip(self._motors, rows, strict=True):
            motor.q, motor.dq, motor.tau = row
        self._command.motor_cmd[self._config.weight_index].q = setpoint.weight
        self._command.crc = compute_crc(self._pack_command())
        return self._command

    def _pack_command(self) -> bytes:
        command = self._command
        if self._config.interface == "unitree_go":
            return _GO_HEADER + _pack_motors(_GO_MOTOR, command.motor_cmd) + _GO_TRAILER
        header = _HG_HEADER.pack(command.mode_pr, command.mode_machine)
        return header + _pack_motors(_HG_MOTOR, command.motor_cmd) + _HG_TRAILER


def compute_crc(data: bytes) -> int:
    """Return the CRC-32/MPEG-2 of little-endian 32-bit words: zlib's CRC with bits reversed."""
    words = np.frombuffer(data, "<u4").byteswap().tobytes()
    reflected_crc = zlib.crc32(words.translate(_BIT_REVERSAL_TABLE)) ^ 0xFFFFFFFF
    return int(f"{reflected_crc:032b}"[::-1], 2)


def _pack_motors(layout: struct.Struct, motors: Iterable[Any]) -> bytes:
    return b"".join(layout.pack(m.mode, m.q, m.dq, m.tau, m.kp, m.kd) for m in motors)
