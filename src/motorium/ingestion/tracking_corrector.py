"""Correction of a tracker's faults in each person's stream."""

from dataclasses import dataclass, replace

from motorium.body.camera_tilt import STANCE_REFERENCE
from motorium.ingestion.glitch_filter import GlitchFilter
from motorium.ingestion.tilt_corrector import TiltCorrector, TiltEstimator
from motorium.messages import Observation
from motorium.utils.input_limits import MAX_PERSON_COUNT


@dataclass
class _PersonState:
    last_frame: Observation
    glitch_filter: GlitchFilter
    tilt_corrector: TiltCorrector


class TrackingCorrector:
    """Hides glitches and corrects the camera's tilt, for all people of one camera."""

    def __init__(self) -> None:
        self._tilt_estimator = TiltEstimator(STANCE_REFERENCE)
        self._people: dict[str, _PersonState] = {}  # The least recently observed is first.

    def correct_observation(self, observation: Observation) -> Observation:
        """Return the corrected frame."""
        person = self._people.pop(observation.person_id, None)
        if person is None or observation.restarts_person(person.last_frame):
            if person and observation.selected and observation.stamp < person.last_frame.stamp:
                # Each pass of a loop gives the same result.
                self._tilt_estimator = TiltEstimator(STANCE_REFERENCE)
            person = _PersonState(observation, GlitchFilter(), TiltCorrector(self._tilt_estimator))
        self._people[observation.person_id], person.last_frame = person, observation
        if len(self._people) > MAX_PERSON_COUNT:
            del self._people[next(iter(self._people))]
        points = person.glitch_filter.filter_points(observation.stamp, observation.points)
        if points is not observation.points:
            observation = replace(observation, points=points)
        return person.tilt_corrector.correct_observation(observation)
