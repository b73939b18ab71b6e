"""Readers of the MoveIt and ros2_control files that a robot's vendor supplies with its URDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from motorium.fitting.vendor_config.controllers import ControllerConfig, read_controllers
from motorium.fitting.vendor_config.joint_limits import VendorJointLimits, read_joint_limits
from motorium.fitting.vendor_config.srdf import Srdf, read_srdf
from motorium.robot.urdf import UrdfDocument


@dataclass(frozen=True)
class VendorConfig:
    """The content of the vendor's files. A field is empty if its file was not given."""

    srdf: Srdf = field(default_factory=Srdf)
    joint_limits: Mapping[str, VendorJointLimits] = field(default_factory=dict)
    controllers: tuple[ControllerConfig, ...] = ()

    def get_position_limits(self, urdf: UrdfDocument, joint: str) -> tuple[float, float]:
        """Return the limits that the vendor's controllers enforce: the file's, or the soft ones."""
        limits = self.joint_limits.get(joint)
        if not (limits and limits.position_range):
            return urdf.get_soft_limits(joint)
        (lower, upper), (urdf_lower, urdf_upper) = (
            limits.position_range,
            urdf.get_position_limits(joint),
        )
        return max(lower, urdf_lower), min(upper, urdf_upper)

    @classmethod
    def read(
        cls,
        urdf: UrdfDocument,
        srdf_path: Path | None,
        joint_limits_path: Path | None,
        controller_paths: Sequence[Path],
        xacro_arguments: Mapping[str, str] | None,
    ) -> Self:
        """Read the given files.

        Raises:
            ProfileError: A file is unreadable or invalid, or describes another robot than `urdf`.
        """
        return cls(
            read_srdf(srdf_path, urdf, xacro_arguments) if srdf_path else Srdf(),
            read_joint_limits(joint_limits_path, urdf) if joint_limits_path else {},
            read_controllers(controller_paths, urdf) if controller_paths else (),
        )
