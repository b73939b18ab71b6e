"""Recognition of routines and tasks among several people."""

from dataclasses import dataclass
from functools import partial

from cachetools import LRUCache

from motorium.memory import Memory
from motorium.messages import ActionEvent, Expectation, RecognitionUpdate
from motorium.sequencing.matching.plan_recognizer import PlanRecognizer
from motorium.utils.input_limits import MAX_PERSON_COUNT


@dataclass
class _PersonState:
    recognizer: PlanRecognizer
    last_step: ActionEvent


class GroupPlanRecognizer:
    """Has a `PlanRecognizer` for each person, so that one plan never joins two people's steps."""

    def __init__(self, memory: Memory, recognizer_name: str = "") -> None:
        self._create_recognizer = partial(PlanRecognizer, memory, recognizer_name)
        self._idle_expectations = self._create_recognizer().expectations
        self._people: LRUCache[str, _PersonState] = LRUCache(MAX_PERSON_COUNT)

    @property
    def expectations(self) -> list[Expectation]:
        """The next step of a routine and that of a task, each of the person with most steps."""
        by_person = [person.recognizer.expectations for person in self._people.values()]
        by_kind = zip(self._idle_expectations, *by_person, strict=True)
        return [max(items, key=lambda item: len(item.seen)) for items in by_kind]

    def process_update(self, update: RecognitionUpdate) -> list[ActionEvent]:
        """Consume `update`, and return an event for each routine and task that it finalizes."""
        person = self._people.get(update.person_id)
        if update.events:
            recognizer = person.recognizer if person else self._create_recognizer()
            person = self._people[update.person_id] = _PersonState(recognizer, update.events[-1])
        if not person:
            return []
        events = person.recognizer.process_update(update)
        return [event.attribute_to(person.last_step) for event in events]
