"""Options for interpreting a recording or a live topic."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from motorium.trackers.joint_layout import JointLayout


@dataclass(frozen=True)
class InputConfig:
    """The properties that the input does not state. An empty field is taken from the input.

    Attributes:
        topic: The skeleton topic, for a bag that has several.
        objects: The path of an objects CSV, or the objects topic of a bag.
        layout: The name of a built-in layout, or the path of a layout file.
        axes: Overrides the layout's axes, and disables the use of TF.
        unit: Overrides the layout's unit.
        fps: The frame rate in Hz, by which a CSV's frame numbers are converted to times.
        scene_frame: The TF frame into which skeletons are transformed. Empty disables TF.
        object_frames: The TF frames that are objects, separated by commas, or a YAML file of them.
    """

    topic: str = ""
    objects: str | Path = ""
    layout: str | Path = ""
    axes: str = ""
    unit: str = ""
    fps: float | None = None
    scene_frame: str = "odom"
    object_frames: str | Path = ""

    @cached_property
    def configured_layout(self) -> JointLayout | None:
        """The layout that `layout` names, if it is set. Raises as `JointLayout.load` does."""
        return JointLayout.load(self.layout) if self.layout else None

    def resolve_layout(self, fallback: JointLayout | None = None) -> JointLayout:
        """Return the configured layout, or else `fallback`, with `axes` and `unit` applied."""
        layout = self.configured_layout or fallback or JointLayout()
        return layout.with_overrides(self.axes, self.unit)


DEFAULT_INPUT_CONFIG = InputConfig()
