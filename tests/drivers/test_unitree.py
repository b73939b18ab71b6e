"""The `/arm_sdk` messages for Unitree's own URDFs."""

import numpy as np
import pinocchio as pin
import pytest
from rosbags.interfaces import Nodetype

from motorium.drivers.driver_config import DriverConfig
from motorium.drivers.trajectory_streamer import Setpoint
from motorium.drivers.unitree import ArmSdkCodec
from motorium.fitting import init_profile
from motorium.robot.model import Robot
from tests.helpers import unitree

pytestmark = pytest.mark.slow


def build_c_dtype(type_name):
    """Return the layout that a C compiler gives the struct of a message."""

    def convert_field(node, detail):
        if node == Nodetype.ARRAY:
            return np.dtype((convert_field(*detail[0]), detail[1]))
        return build_c_dtype(detail) if node == Nodetype.NAME else np.dtype(detail[0])

    fields = unitree.FACTORY.typestore.fielddefs[type_name][1]
    return np.dtype([(name, convert_field(*field)) for name, field in fields], align=True)


def copy_to_struct(message, record):
    for name in record.dtype.names:
        value = getattr(message, name)
        if isinstance(value, list):
            for item, element in zip(value, record[name], strict=True):
                copy_to_struct(item, element)
        elif record[name].dtype.names:
            copy_to_struct(value, record[name])
        else:
            record[name] = value


def compute_reference_crc(message):
    """Divide the C struct's words, all but the last, by the polynomial, one bit at a time."""
    records = np.zeros(1, build_c_dtype(message.__msgtype__))
    copy_to_struct(message, records[0])
    crc = 0xFFFFFFFF
    for word in records.view("<u4")[:-1].tolist():
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 if crc >> 31 else 0)
    return crc


def compute_potential_energy(robot, positions):
    data = robot.model.createData()
    return pin.computePotentialEnergy(robot.model, data, robot.to_configuration(positions))


@pytest.mark.parametrize(
    ("driver", "urdf_name", "motor_indices", "weight_index", "leg_indices"),
    [
        ("unitree_g1", "unitree_g1_23dof", unitree.G1_MOTOR_INDICES, 29, range(12)),
        ("unitree_h1", "unitree_h1", unitree.H1_MOTOR_INDICES, 9, [*range(6), 7, 8, 10, 11]),
    ],
)
def test_command_has_unitrees_order_and_checksum_and_gravity_torques(
    data_directory, tmp_path, driver, urdf_name, motor_indices, weight_index, leg_indices
):
    init_profile(data_directory / f"robots/{urdf_name}.urdf", tmp_path / "robot.yaml")
    robot, config = Robot.load(tmp_path / "robot.yaml"), DriverConfig.load(driver)
    config.check_profile(robot.profile)
    codec = ArmSdkCodec(robot, config, unitree.build_message(f"{config.interface}/LowCmd"))
    low_state = unitree.build_message(f"{config.interface}/LowState")
    for index, motor in enumerate(low_state.motor_state):
        motor.q = index / 64
    low_state.mode_machine = 5
    state = codec.decode_state(low_state, 1.0)
    measured = dict(zip(state.joint_names, state.positions * 64, strict=True))
    assert measured.items() >= motor_indices.items()
    assert "left_knee_joint" in measured and set(measured) <= set(robot.urdf.joints)

    codec.start_holding()
    positions, velocities = np.random.default_rng(0).uniform(-1, 1, (2, len(robot.home)))
    command = unitree.copy_over_wire(codec.encode_command(Setpoint(positions, velocities, 0.25)))
    assert command.crc == compute_reference_crc(command)
    assert command.motor_cmd[weight_index].q == 0.25
    assert not any(command.motor_cmd[index].kp for index in leg_indices)
    steps = 1e-5 * np.eye(len(positions))
    for name, position, velocity, step in zip(
        robot.joint_names, positions, velocities, steps, strict=True
    ):
        motor = command.motor_cmd[motor_indices[name]]
        lower, upper = (compute_potential_energy(robot, positions + s) for s in (-step, step))
        expected = position, velocity, (upper - lower) / 2e-5
        assert (motor.q, motor.dq, motor.tau) == pytest.approx(expected, abs=1e-4)
        assert motor.kp > 0 and motor.kd > 0
    if driver == "unitree_g1":
        waist_pitch = command.motor_cmd[14]  # The profile lacks it.
        assert (command.mode_machine, waist_pitch.q, waist_pitch.kp > 0) == (5, 14 / 64, True)
