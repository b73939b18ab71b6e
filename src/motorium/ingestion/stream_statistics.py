"""Statistics of a tracker's stream, for `motorium check`."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.body import CORE_JOINT_COUNT, Joint, Motion, is_frame_tracked
from motorium.errors import RecordingError
from motorium.ingestion.convention_estimator import ConventionEstimate, detect_raised_hand
from motorium.ingestion.person_selector import PersonSelector
from motorium.ingestion.stream_problem import StreamProblem
from motorium.ingestion.stream_validator import StreamValidator
from motorium.messages import Skeleton

_MAX_PERSON_COUNT = 1000  # A tracker may keep assigning new IDs.
_MIN_GAP_S = 0.25  # A gap must exceed this,
_MIN_GAP_RATIO = 2.5  # and this multiple of the median frame period.


@dataclass(frozen=True)
class StreamStatistics:
    """Statistics of the selected person's frames. Only `people` covers the other persons.

    Attributes:
        rate: Frame rate in Hz, excluding gaps.
        gaps: Duration in seconds of each interval without the person, longest first.
        rewinds: The number of times that the stamp decreased.
        changes: The number of times that another person was selected.
        people: Frame count by the tracker's person ID.
        followed: The ID of the first selected person.
        joint_coverage: The fraction of frames that have each joint, for those that occur at all.
        raised_hand: "left" or "right" if only that hand is raised, else empty.
        problems: The findings of the plausibility check that every other command applies.
    """

    frames: int
    duration: float
    rate: float
    gaps: list[float]
    rewinds: int
    changes: int
    people: dict[str, int]
    followed: str
    joint_coverage: dict[str, float]
    convention_estimate: ConventionEstimate
    raised_hand: str
    problems: list[StreamProblem]

    @classmethod
    def from_skeletons(cls, skeletons: Iterable[Skeleton], selector: PersonSelector) -> Self:
        """Compute the statistics in one pass.

        Raises:
            RecordingError: The stream is malformed, or no person is tracked.
        """
        frame_counts: Counter[str] = Counter()
        validator = StreamValidator()
        stamps, change_count = array("d"), -1
        first_id = last_id = None
        for skeleton in skeletons:
            can_count = skeleton.person_id in frame_counts or len(frame_counts) < _MAX_PERSON_COUNT
            if skeleton.joint_names and can_count:
                frame_counts[skeleton.person_id] += 1
            frame = selector.process_skeleton(skeleton)
            validator.add_frame(skeleton, frame)
            if not frame or not is_frame_tracked(frame.points):
                continue
            change_count += skeleton.person_id != last_id
            last_id = skeleton.person_id
            first_id = last_id if first_id is None else first_id
            stamps.append(frame.stamp)
        steps_s = np.diff(stamps)
        periods_s = np.abs(steps_s) if (steps_s < 0).all() else steps_s[steps_s > 0]
        if not periods_s.any():
            validator.validate(selector.no_person_message)
            raise RecordingError(selector.no_person_message)

        samples = validator.samples
        motion = Motion.from_frames([f.stamp for f in samples], [f.points for f in samples])
        estimate = validator.estimate_convention()
        is_gap = periods_s > max(_MIN_GAP_S, _MIN_GAP_RATIO * float(np.median(periods_s)))
        coverage = np.isfinite(motion.points[:, :, 0]).mean(axis=0).tolist()
        up = estimate.up_vector if estimate.up_source != "arms" else np.array([0.0, 0, 1])
        return cls(
            len(stamps),
            float(periods_s.sum()),
            float(1 / periods_s[~is_gap].mean()),
            sorted(periods_s[is_gap].tolist(), reverse=True),
            int((steps_s < 0).sum()),
            change_count,
            dict(frame_counts.most_common()),
            first_id or "",
            {joint.name.lower(): coverage[joint] for joint in Joint if coverage[joint]},
            estimate,
            detect_raised_hand(motion, up),
            validator.find_problems(),
        )

    @property
    def missing_joints(self) -> list[str]:
        """The limb joints that no frame has."""
        names = (joint.name.lower() for joint in Joint if Joint.HEAD < joint < CORE_JOINT_COUNT)
        return [name for name in names if name not in self.joint_coverage]
