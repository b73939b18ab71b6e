"""Converts the labeled markers of a motion capture file to skeletons."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

from motorium import resources
from motorium.errors import RecordingError
from motorium.formats.joint_naming import check_joint_limit, check_shoulders, map_joint_names
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import METERS_PER_UNIT, SHOULDER_NAMES, JointLayout
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import check_person_count

_MAX_LISTING_LENGTH = 600  # Characters of marker labels in an error message.


class MarkerSet:
    """The markers that denote joints. A prefix, as in `Ana:LSHO`, is the person's ID.

    Args:
        unit: The length unit that the file states. Only `config.unit` overrides it.
        default_axes: The format's convention, for a layout that has no axes.

    Attributes:
        marker_indices: The indices in `labels` of the markers that are used.

    Raises:
        RecordingError: The unit is unknown, or no person has both shoulders.
    """

    def __init__(
        self, labels: Sequence[str], unit: str, default_axes: str, config: InputConfig
    ) -> None:
        check_joint_limit(len(labels))
        if (unit := (config.unit or unit).lower()) not in METERS_PER_UNIT and not config.unit:
            raise RecordingError(
                f"The unit must be one of {', '.join(METERS_PER_UNIT)}, got {unit[:40]!r}; give"
                " --unit."
            )
        layout = _add_default_aliases(config.resolve_layout())
        self._layout = layout.with_overrides(layout.axes or default_axes, unit)
        self.marker_indices: list[int] = []
        self._people: list[tuple[str, tuple[str, ...], slice]] = []
        recognized_joints: set[str] = set()
        for person_id, indices in _group_by_person(labels).items():
            joints = map_joint_names(indices, layout)
            recognized_joints = set(joints.values()) or recognized_joints
            if set(SHOULDER_NAMES) <= set(joints.values()):
                start = len(self.marker_indices)
                self.marker_indices += [indices[name] for name in joints]
                span = slice(start, len(self.marker_indices))
                self._people.append((person_id, tuple(joints.values()), span))
        check_person_count(len(self._people))
        if not self._people:
            listing = shorten(", ".join(labels), _MAX_LISTING_LENGTH) or "none"
            check_shoulders(
                recognized_joints, f"No marker is {{joint}} (the markers are {listing})"
            )

    def build_skeletons(self, stamp: float, positions: FloatArray) -> Iterator[Skeleton]:
        """Yield each person, from `positions` of shape (len(marker_indices), 3) as in the file."""
        points = self._layout.to_canonical_positions(positions)
        convention = self._layout.input_convention
        for person_id, joint_names, span in self._people:
            yield Skeleton(stamp, joint_names, points[span], person_id, convention)


def _add_default_aliases(layout: JointLayout) -> JointLayout:
    """Add the aliases of `marker_names.yaml` for the joints to which `layout` maps no name."""
    defaults = JointLayout.load(resources.get_config_path("marker_names.yaml")).joint_aliases
    mapped_joints = set(layout.joint_aliases.values())
    aliases = {name: joint for name, joint in defaults.items() if joint not in mapped_joints}
    return replace(layout, joint_aliases={**aliases, **layout.joint_aliases})


def _group_by_person(labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """Return the index of each marker by the person's ID, and then by its name."""
    people: dict[str, dict[str, int]] = {}
    for index, label in enumerate(labels):
        person_id, _, name = label.rpartition(":")
        indices = people.setdefault(person_id, {})
        # A trailing space keeps a repeated label distinct, so that it is reported if it is used.
        indices[f"{name} " if name in indices else name] = index
    return people
