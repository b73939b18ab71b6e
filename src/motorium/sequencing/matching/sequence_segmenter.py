"""Online segmentation of a stream of actions into routines, or of routines into tasks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from motorium.messages import NO_PLACEMENT, ActionEvent, Expectation
from motorium.sequencing.matching.sequence_patterns import (
    SequenceMatch,
    SequencePattern,
    Similarity,
)
from motorium.sequencing.matching.tentative_steps import order_steps

_OBJECT_TIMEOUT_EXTENSION_S = 20.0  # After a step with an object, which may be carried far.
_LATE_STEP_TIMEOUT_FRACTION = 0.3  # How long a finished plan waits for a missed step.
_HISTORY_LENGTH = 250  # More steps than a plan may have.
_MIN_TRAILING_STEP_COUNT = 2  # This many later steps end a match if they start another plan.
_MAX_TRAILING_STEP_COUNT = 4  # This many end it in any case.
_MIN_CONFIRMED_WEIGHT = 1.5  # Tentative steps count only beside two confirmed or similar ones.
_RIVAL_WEIGHT_MARGIN = 0.5  # An unfinished plan this few steps behind a finished one is awaited.
_LIKELIHOOD_RATIO_PER_STEP = 10  # Each matched step makes a plan this many times as likely.


class StepSymbol(NamedTuple):
    """The identity of a step for matching: its name and its object, if any."""

    name: str
    object_name: str


@dataclass(frozen=True, eq=False)
class PlanCandidate:
    """The pattern of a plan, instantiated for one object or for none.

    Attributes:
        weight: Scales the score by which plans are ranked, for evidence besides the steps.
        is_provisional: The plan is announced only when no further step shows it to be another.
    """

    name: str
    object_name: str
    pattern: SequencePattern[StepSymbol]
    weight: float = 1.0
    is_provisional: bool = False


type _Match = SequenceMatch[StepSymbol]
type _Matches = dict[PlanCandidate, _Match]


class SequenceSegmenter:
    """Emits a plan's event at its last step or, if one was missed, on later steps or a timeout.

    A tentative step can complete a plan, but neither starts, prolongs nor interrupts one.

    Args:
        get_candidates: Returns the plans that may be in progress, given the observed steps.
        step_timeout_s: Time after a step at which the sequence ends.

    Attributes:
        expectation: The predicted next step.
    """

    def __init__(
        self,
        plan_type: str,
        get_candidates: Callable[[Sequence[ActionEvent]], Iterable[PlanCandidate]],
        are_similar: Similarity[StepSymbol],
        step_timeout_s: float,
    ) -> None:
        self._plan_type = plan_type
        self._get_candidates = get_candidates
        self._are_similar = are_similar
        self._step_timeout_s = step_timeout_s
        self._steps: list[ActionEvent] = []
        # A plan that has reached its last step. A step that seems missed may still arrive, and
        # show that the order was wrong.
        self._pending: tuple[PlanCandidate, _Match] | None = None
        self.expectation = Expectation(plan_type)

    def add_step(self, step: ActionEvent) -> list[ActionEvent]:
        """Add an observed step, and return the events of the plans that it finalizes."""
        events = self.advance(step.start, step.announced)
        self._pending = None
        self._steps = order_steps([*self._steps, step])[-_HISTORY_LENGTH:]
        matches = self._match_candidates(self._steps)
        while best := _select_best_match(matches):
            candidate, match = best
            is_unrivaled = not match.remaining_steps and not _has_rival(match, matches)
            if candidate.is_provisional or not self._has_ended(match, is_unrivaled):
                self._pending = best if is_unrivaled else None
                break
            events.append(self._finalize_match(candidate, match, step.announced))
            matches = self._match_candidates(self._steps)
        self.expectation = self._predict_next_step(matches)
        return events

    def advance(self, stamp: float, announced: float) -> list[ActionEvent]:
        """Return the events, stamped `announced`, of the plans that time out by `stamp`."""
        if not self._steps:
            return []
        events = []
        last_step = (_select_confirmed(self._steps) or self._steps)[-1]
        timeout_s = self._step_timeout_s + _OBJECT_TIMEOUT_EXTENSION_S * bool(last_step.object)
        elapsed_fraction = (stamp - last_step.end) / timeout_s
        if self._pending and elapsed_fraction > _LATE_STEP_TIMEOUT_FRACTION:
            events.append(self._finalize_match(*self._pending, announced))
        if elapsed_fraction > 1:
            while best := _select_best_match(self._match_candidates(self._steps)):
                if (
                    events and best[0].is_provisional
                ):  # Leftover steps are too weak evidence for it.
                    break
                events.append(self._finalize_match(*best, announced))
            self._steps = []
            self.expectation = Expectation(self._plan_type)
        return events

    def _match_candidates(self, steps: list[ActionEvent]) -> _Matches:
        confirmed_steps = _select_confirmed(steps)
        plans = self._get_candidates(steps) if confirmed_steps else ()
        matches = {plan: self._match_steps(plan, steps) for plan in plans}
        if len(confirmed_steps) < len(steps):
            for plan, match in matches.items():
                if self._match_steps(plan, confirmed_steps).matched_weight < _MIN_CONFIRMED_WEIGHT:
                    matches[plan] = replace(match, confidence=0.0)
        return matches

    def _match_steps(self, plan: PlanCandidate, steps: list[ActionEvent]) -> _Match:
        observed = [StepSymbol(step.action, step.object) for step in steps]
        return plan.pattern.match(observed, [step.confidence for step in steps], self._are_similar)

    def _get_trailing_steps(self, match: _Match) -> list[ActionEvent]:
        return _select_confirmed(self._steps[match.last_index + 1 :])

    def _has_ended(self, match: _Match, is_unrivaled: bool) -> bool:
        trailing_steps = self._get_trailing_steps(match)
        if len(trailing_steps) < _MIN_TRAILING_STEP_COUNT:
            return is_unrivaled and (match.is_complete or bool(trailing_steps))
        if not match.remaining_steps or len(trailing_steps) >= _MAX_TRAILING_STEP_COUNT:
            return True
        next_matches = self._match_candidates(trailing_steps).values()
        return any(other.matched_weight >= _MIN_TRAILING_STEP_COUNT for other in next_matches)

    def _finalize_match(self, plan: PlanCandidate, match: _Match, stamp: float) -> ActionEvent:
        """Remove the steps up to the end of `match` from the history, and return its event."""
        steps = self._steps[match.first_index : match.last_index + 1]
        self._steps = self._steps[match.last_index + 1 :]
        self._pending = None
        placements = [step.place for step in steps if step.object == plan.object_name]
        placement = next((item for item in reversed(placements) if item.anchor), NO_PLACEMENT)
        start, end = steps[0].start, steps[-1].end
        confidence = min(match.confidence, 1.0)
        target = next((step.target for step in reversed(steps) if step.target), "")
        event = ActionEvent(plan.name, start, end, stamp, confidence, self._plan_type)
        return replace(event, object=plan.object_name, place=placement, target=target)

    def _predict_next_step(self, matches: _Matches) -> Expectation:
        likelihoods = {
            plan: _LIKELIHOOD_RATIO_PER_STEP**match.matched_weight
            for plan, match in matches.items()
            if match.remaining_steps
            and match.matched_weight >= 1
            and len(self._get_trailing_steps(match)) < _MIN_TRAILING_STEP_COUNT
        }
        if not likelihoods:
            return Expectation(self._plan_type)
        best_plan = max(likelihoods, key=likelihoods.__getitem__)
        match = matches[best_plan]
        next_step = match.remaining_steps[0]
        agreeing = [plan for plan in likelihoods if matches[plan].remaining_steps[0] == next_step]
        return Expectation(
            self._plan_type,
            best_plan.name,
            next_step.name,
            next_step.object_name,
            sum(likelihoods[plan] for plan in agreeing) / sum(likelihoods.values()),
            tuple(step.action for step in self._steps[match.first_index : match.last_index + 1]),
            tuple(step.name for step in match.remaining_steps),
        )


def _select_confirmed(steps: list[ActionEvent]) -> list[ActionEvent]:
    return [step for step in steps if not step.is_tentative]


def _has_rival(match: _Match, matches: _Matches) -> bool:
    """Return whether an unfinished plan matches almost as many steps as `match`, or more."""
    min_weight = match.matched_weight - _RIVAL_WEIGHT_MARGIN
    return any(m.remaining_steps and m.matched_weight > min_weight for m in matches.values())


def _select_best_match(matches: _Matches) -> tuple[PlanCandidate, _Match] | None:
    accepted = [(plan, match) for plan, match in matches.items() if match.confidence]
    return max(accepted, key=lambda pair: pair[0].weight * pair[1].score, default=None)
