"""The enumerated values of a profile's keys, shared by the profile and its schema."""

from typing import Literal

type BaseKind = Literal["holonomic", "differential"]
type ControllerInterface = Literal["topic", "action"]
type Interpolation = Literal["splines", "none"]
type GripperInterface = Literal["gripper_command", "parallel_gripper_command", "joint_trajectory"]
