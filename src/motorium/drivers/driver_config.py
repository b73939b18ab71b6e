"""The description of a robot's driver: a built-in one of `config/drivers.yaml`, or a file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from motorium import resources
from motorium.errors import InvalidArgumentError, ProfileError
from motorium.robot.profile import RobotProfile
from motorium.robot.profile_schema import Name, RosName
from motorium.utils.schema import Schema
from motorium.utils.yaml_io import parse_yaml

_MOTOR_COUNT_BY_INTERFACE = {"unitree_hg": 35, "unitree_go": 20}  # The length of `motor_cmd`.
_MAX_KP_NM_PER_RAD = 500.0  # Above every gain in Unitree's examples.
_MAX_KD_NM_S_PER_RAD = 20.0  # Likewise. A larger value is probably a kp.


class MotorConfig(Schema):
    """A Unitree motor. One without gains is only measured, and left to Unitree's controller."""

    index: Annotated[int, Field(ge=0)]
    kp: Annotated[float, Field(ge=0, le=_MAX_KP_NM_PER_RAD)] = 0.0
    kd: Annotated[float, Field(ge=0, le=_MAX_KD_NM_S_PER_RAD)] = 0.0
    mode: Annotated[int, Field(ge=0, le=255)] = 1

    @model_validator(mode="after")
    def _check_gains(self) -> Self:
        if bool(self.kp) != bool(self.kd):
            raise ValueError("'kp' and 'kd' must both be positive, or both be omitted")
        return self


class DriverConfig(Schema):
    """How to command one kind of robot. docs/drivers.md describes each key."""

    interface: Literal["forward_position", "joint_state", "unitree_hg", "unitree_go"]
    rate: Annotated[float, Field(ge=20, le=1000)] = 100.0
    command_topic: RosName = "joint_commands"
    state_topic: RosName = "joint_states"
    enable_messages: dict[RosName, str] = Field({})
    weight_index: Annotated[int, Field(ge=0)] | None = None
    motors: dict[Name, MotorConfig] = Field({})

    @property
    def is_unitree(self) -> bool:
        """Whether the driver takes `LowCmd`, with a weight, gains and torques."""
        return self.interface in _MOTOR_COUNT_BY_INTERFACE

    @classmethod
    def load(cls, name_or_path: str) -> Self:
        """Return a built-in driver, or that of a YAML file, whose `base` may name a built-in one.

        Raises:
            MotoriumError: The name is unknown, or the file is unreadable or invalid.
        """
        builtins = parse_yaml(resources.get_config_path("drivers.yaml").read_bytes())
        if name_or_path in builtins:
            return cls.validate_document(builtins[name_or_path])
        names, path = ", ".join(builtins), Path(name_or_path).expanduser()
        if not path.is_file():
            raise InvalidArgumentError("driver", name_or_path, f"a YAML file or one of {names}")
        try:
            document = parse_yaml(path.read_bytes())
            if isinstance(document, dict) and "base" in document:
                if (base := str(document.pop("base"))) not in builtins:
                    raise ValueError(f"key 'base' must be one of {names}, got {base!r}")
                document = builtins[base] | document
            return cls.validate_document(document)
        except (OSError, ValueError) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            raise ProfileError(f"Cannot load driver {path}: {reason}.") from None

    def check_profile(self, profile: RobotProfile) -> None:
        """Raise ProfileError unless this driver can execute every command of `profile`."""
        if profile.controller_interface != "topic":
            raise ProfileError("A driver requires the profile's 'controller_interface: topic'.")
        if self.interface == "forward_position" and not profile.controllers:
            raise ProfileError("Driver 'forward_position' requires the profile's 'controllers'.")
        for side, gripper in profile.grippers.items():
            if gripper.controller in profile.controllers:
                raise ProfileError(f"With a driver, the {side} gripper needs its own controller.")
        supported = [name for name, motor in self.motors.items() if motor.kp]
        if self.is_unitree and (unsupported := set(profile.joint_names).difference(supported)):
            raise ProfileError(
                f"{self.command_topic} cannot move joint {min(unsupported)!r}; remove it from the"
                f" profile's 'limbs' and 'controllers'. The driver has {', '.join(supported)}."
            )

    @model_validator(mode="after")
    def _check_motors(self) -> Self:
        if not self.is_unitree:
            if self.motors or self.weight_index is not None:
                raise ValueError(f"interface {self.interface!r} has no 'motors' or 'weight_index'")
            return self
        if self.weight_index is None:
            raise ValueError(f"interface {self.interface!r} requires 'weight_index'")
        motor_count = _MOTOR_COUNT_BY_INTERFACE[self.interface]
        indices = [self.weight_index, *(motor.index for motor in self.motors.values())]
        for index in indices:
            if index >= motor_count or indices.count(index) > 1:
                raise ValueError(f"motor index {index} must be unique and less than {motor_count}")
        return self
