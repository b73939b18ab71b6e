import subprocess
import sys
from pathlib import Path

import pytest

from motorium.errors import StorageError
from motorium.memory import Definitions, Plan, PlanStep, ResponseRule
from motorium.memory.plan_file import read_plan_file
from motorium.messages import Place
from motorium.scene import ProximityCondition


def read_plan_text(directory, text):
    path = directory / "plans.yaml"
    path.write_text(text)
    return read_plan_file(path)


def test_keys_are_case_insensitive_and_names_are_text(tmp_path):
    text = """
    Routines: {Greet: [[no, 007], [{DO: 007}]]}
    TASKS: {" tea ": [{Do: fetch, Object: Cup, AT: Tray, Offset: [0, 1e-1, .5]}]}
    Responses: [{When: no, States: open, Do: Greet, Priority: -2}]
    Conditions: {near_head: {Near: Head, Within: \N{FULLWIDTH DIGIT ONE}}}
    """
    fetch = PlanStep("fetch", "cup", Place("tray", 0, 0.1, 0.5))
    assert read_plan_text(tmp_path, text) == Definitions(
        {
            "Greet": Plan("routine", ((PlanStep("no"), PlanStep("007")), (PlanStep("007"),))),
            "tea": Plan("task", ((fetch,),)),
        },
        {"when no and open": ResponseRule(PlanStep("Greet"), "no", frozenset({"open"}), -2)},
        {"near_head": ProximityCondition("near_head", "head", 1.0)},
    )


def test_blank_sections_and_optional_keys_take_their_defaults(tmp_path):
    text = "routines:\ntasks: []\nconditions:\nresponses:\n- {when: a, do: b, states: , priority: }"
    expected = Definitions(responses={"when a": ResponseRule(PlanStep("b"), "a")})
    assert read_plan_text(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "mapping with the keys routines, tasks, responses, conditions"),
        ("routines:", "defines no routine, task, response or condition"),
        ("task: {}", "unknown key 'task'; valid keys: routines, tasks,"),
        ("tasks: {a: [{do: b, objekt: c}]}", "unknown key 'tasks.a.0.objekt'; valid keys: do,"),
        ("tasks: {a: [[b], [b, {object: c}]]}", "required key 'tasks.a.1.1.do' is missing"),
        ("tasks: {a: [{do: [b, c]}]}", "key 'tasks.a.0.do': input should be a valid string"),
        ("tasks: {a: [{do: b, object: }]}", "key 'object' must be a name of 1 to 100"),
        ("tasks: {a: [{do: b, at: c}]}", "key 'tasks.a.0': 'at' and 'offset'"),
        ("tasks: {a: [{do: b, at: c, offset: [0, x, 0]}]}", "key 'tasks.a.0.offset.1'"),
        ("tasks: {a: []}", "key 'tasks.a': list should have at least 1 item"),
        ("tasks: {a: [" + "b, " * 201 + "]}", "at most 200 items"),
        ("tasks: {a: [b]}\nroutines: {a: [b]}", "'a' is both a routine and a task"),
        ("responses: {when: a, do: b}", "key 'responses': input should be a valid list"),
        ("responses: [{do: b}]", "key 'responses.0': a response needs 'when' or 'states'"),
        ("responses: [{when: a, do: b, priority: high}]", "key 'responses.0.priority'"),
        ("responses: [{when: a, do: b}, {when: a, do: c}]", "two responses are 'when a'"),
        ("conditions: {a: {near: head, within: nan}}", "key 'conditions.a.within'"),
        ("conditions: {a: {near: head, within: 0}}", "'within' of 'a' must be finite and > 0"),
        ("conditions: {held: {near: head, within: 1}}", "'held' needs a name of its own"),
    ],
)
def test_error_names_the_file_and_the_key(tmp_path, text, expected_message):
    with pytest.raises(StorageError, match=r"Cannot use .*plans\.yaml") as error:
        read_plan_text(tmp_path, text)
    assert expected_message in str(error.value)


@pytest.mark.slow
def test_reading_a_memory_does_not_import_pydantic():
    script = (
        "import sys; from motorium.memory import MemoryStore, plan_file;"
        "assert MemoryStore(sys.argv[1]).read().plans; assert 'pydantic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, Path(__file__).with_name("format_1")], check=True)
