"""The paper's basal ganglia layers: routines recognized from actions, and tasks from routines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from motorium.body import Joint, impute_joints, normalize_pose
from motorium.memory import Memory, PlanStep
from motorium.memory.plan_expansion import (
    get_default_object,
    get_substeps,
    has_object_parameter,
    is_demonstrable,
)
from motorium.messages import ActionEvent, Expectation, RecognitionUpdate
from motorium.sequencing.matching import object_binding
from motorium.sequencing.matching.object_binding import Placements
from motorium.sequencing.matching.sequence_patterns import PublishedSequencePattern, SequencePattern
from motorium.sequencing.matching.sequence_segmenter import (
    PlanCandidate,
    SequenceSegmenter,
    StepSymbol,
)
from motorium.utils.array_math import compute_norm

_STEP_TIMEOUTS_S = {"routine": 10.0, "task": 60.0}  # Maximum gap between two steps.
_CANDIDATE_CACHE_SIZE = 4096  # A detector may report an unbounded number of object names.
_OUTLINE_WEIGHT = 0.95  # A task's outline ranks below the task,
_SUBSTITUTION_WEIGHT = 0.8  # and lower still with other objects.
_EXTREMITIES = [Joint.LEFT_WRIST, Joint.RIGHT_WRIST, Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE]


class PlanRecognizer:
    """Recognizes the routines and tasks of one memory revision in a stream of action events.

    Args:
        recognizer: "published" selects the paper's matching rule.
    """

    def __init__(self, memory: Memory, recognizer: str = "") -> None:
        self.memory = memory
        is_published = recognizer == "published"
        self._pattern_class = PublishedSequencePattern if is_published else SequencePattern
        self._get_candidate = lru_cache(_CANDIDATE_CACHE_SIZE)(self._build_candidate)
        self._get_outline = lru_cache(_CANDIDATE_CACHE_SIZE)(self._build_outline)
        self._is_demonstrable = cache(partial(is_demonstrable, memory))
        self._get_dominant_limb = cache(self._find_dominant_limb)
        self._routines, self._tasks = (
            SequenceSegmenter(
                plan_type, partial(self._iter_candidates, plan_type), self._are_similar, timeout_s
            )
            for plan_type, timeout_s in _STEP_TIMEOUTS_S.items()
        )
        tasks = [plan for plan in memory.plans.values() if plan.plan_type == "task"]
        sequences = [steps for task in tasks for steps in task.step_sequences]
        self._task_step_names = {step.name for steps in sequences for step in steps}

    @property
    def expectations(self) -> list[Expectation]:
        """The predicted next step of a routine, and that of a task."""
        return [self._routines.expectation, self._tasks.expectation]

    def process_update(self, update: RecognitionUpdate) -> list[ActionEvent]:
        """Consume `update`, and return an event for each routine and task that it finalizes."""
        stamp = math.inf if update.end_of_stream else update.stamp
        routines = [plan for event in update.events for plan in self._routines.add_step(event)]
        routines += self._routines.advance(stamp, update.stamp)
        actions = [e for e in update.confirmed_events if e.action in self._task_step_names]
        tasks = [task for step in actions + routines for task in self._tasks.add_step(step)]
        return routines + tasks + self._tasks.advance(stamp, update.stamp)

    def _iter_candidates(
        self, plan_type: str, steps: Sequence[ActionEvent]
    ) -> Iterator[PlanCandidate]:
        observed = object_binding.collect_placements((step.object, step.place) for step in steps)
        for name, plan in self.memory.plans.items():
            if plan.plan_type != plan_type or not self._is_demonstrable(name):
                continue
            if has_object_parameter(self.memory, name):
                yield from (self._get_candidate(name, item) for item in sorted(observed))
            elif plan_type == "task":
                yield from self._iter_task_candidates(name, observed)
            else:
                yield self._get_candidate(name, "")

    def _iter_task_candidates(self, name: str, observed: Placements) -> Iterator[PlanCandidate]:
        """Yield a task as it is stored, and its outline with the objects that were observed."""
        steps = self.memory.plans[name].step_sequences[-1]
        expected = object_binding.collect_placements((s.object_name, s.placement) for s in steps)
        identity = {object_name: object_name for object_name in expected}
        agreement = object_binding.compute_placement_agreement(expected, observed, identity)
        is_doubtful = agreement < object_binding.MIN_PLACEMENT_AGREEMENT
        if not is_doubtful or len(observed) <= len(expected):
            candidate = self._get_candidate(name, "")
            yield replace(candidate, weight=(1 + agreement) / 2, is_provisional=is_doubtful)

        binding = object_binding.bind_objects(expected, observed)
        agreement = object_binding.compute_placement_agreement(expected, observed, binding)
        if binding and agreement >= object_binding.MIN_PLACEMENT_AGREEMENT:
            weight = _OUTLINE_WEIGHT if binding == identity else _SUBSTITUTION_WEIGHT
            if len(binding) < 2 or not object_binding.is_single_class(expected):
                binding = {key: key for key in expected.keys() - binding.values()} | binding
            outline = self._get_outline(name, tuple(sorted(binding.items())))
            yield replace(outline, weight=weight * (1 + agreement) / 2)

    def _build_candidate(self, name: str, object_name: str) -> PlanCandidate:
        return PlanCandidate(
            name, object_name, self._pattern_class(self._list_symbols(name, object_name))
        )

    def _build_outline(self, name: str, substitutions: Sequence[tuple[str, str]]) -> PlanCandidate:
        """Build a task's pattern for the substituted objects, without repeated steps on one."""
        binding = {"": "", **dict(substitutions)}
        sequences = []
        for symbols in self._list_symbols(name, ""):
            outline: list[StepSymbol] = []
            for step_name, object_name in symbols:
                symbol = StepSymbol(step_name, binding.get(object_name, ""))
                if object_name in binding and not (object_name and symbol in outline):
                    outline.append(symbol)
            sequences += [outline] if outline else []
        return PlanCandidate(name, "", self._pattern_class(sequences), is_provisional=True)

    def _list_symbols(self, name: str, object_name: str) -> list[list[StepSymbol]]:
        """Return the symbols of each step sequence of a plan."""
        plan, root = self.memory.plans[name], PlanStep(name, object_name)
        return [
            list(self._iter_symbols(get_substeps(self.memory, root, index), plan.plan_type))
            for index in range(len(plan.step_sequences))
        ]

    def _iter_symbols(self, steps: list[PlanStep], plan_type: str) -> Iterator[StepSymbol]:
        """Flatten the steps of a routine to actions, or those of a task to routines and actions."""
        memory = self.memory
        for step in steps:
            subplan = memory.plans.get(step.name)
            if subplan and plan_type in ("routine", subplan.plan_type):
                yield from self._iter_symbols(get_substeps(memory, step), plan_type)
            elif has_object_parameter(memory, step.name):
                object_name = step.object_name or get_default_object(memory, step.name)
                yield StepSymbol(step.name, object_name)
            else:
                yield StepSymbol(step.name, "")

    def _are_similar(self, first: StepSymbol, second: StepSymbol) -> bool:
        """Return whether both are gestures of the same limb, which recognition may confuse."""
        limb = self._get_dominant_limb(first.name)
        return limb is not None and limb == self._get_dominant_limb(second.name)

    def _find_dominant_limb(self, name: str) -> int | None:
        """Return the index of the extremity that a gesture moves farthest, None for no gesture."""
        memory = self.memory
        takes = memory.get_valid_takes(name) if name in memory.actions else ()
        if not takes or memory.is_object_action(name):
            return None
        paths = [normalize_pose(impute_joints(take.motion))[:, _EXTREMITIES] for take in takes]
        max_displacements = [compute_norm(path - path[0]).max(axis=0) for path in paths]
        return int(np.sum(max_displacements, axis=0).argmax())
