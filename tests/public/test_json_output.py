"""The keys that each command prints with `--json`.

The comparison is exact, because an attribute that is renamed or added can leak into the output.
"""

import pytest

from motorium import resources

ENTRY_KEYS = {"name", "kind", "take"}
TAKE_KEYS = ENTRY_KEYS | {"file", "start", "end", "subject"}
EVENT_KEYS = {"file", "kind", "action", "start", "end", "announced", "confidence"}
EVENT_KEYS |= {"person", "position"}


def test_gesture_take_keys(run_json):
    [take] = run_json("teach kick kick")
    assert set(take) == TAKE_KEYS | {"part", "held", "flaws"}
    assert (take["kind"], take["held"], take["flaws"]) == ("action", False, {})
    assert run_json("show kick") == [take]
    assert run_json("show wave")[0]["part"] == "right arm"


def test_flaws_are_keyed_by_code(run_json):
    [take] = run_json("teach wave bow")
    assert set(take["flaws"]) == {"confusable", "unlike_the_others"}


def test_object_take_keys(run_json):
    [take] = run_json("show reach")
    assert set(take) == TAKE_KEYS | {"object", "starts", "stops"}
    assert (take["object"], take["stops"]) == ("cup", ["touching"])
    assert run_json("show lift")[0]["stops"] == ["held"]


def test_damaged_take_keys(run_json, workspace):
    (workspace / run_json("show wave")[0]["file"]).unlink()
    assert set(run_json("show wave")[0]) == TAKE_KEYS | {"damage"}


def test_plan_and_response_keys(run_json):
    steps = [{"do": "wave"}, {"do": "bow"}]
    expected = {"name": "greet", "kind": "routine", "take": 1, "steps": steps}
    assert run_json("teach greet wave_bow --routine") == [expected]
    assert run_json("compose greet wave bow") == [expected]
    for command_line in ("bind wave bow --state open", "teach bow wave --response --state open"):
        [response] = run_json(command_line)
        assert set(response) == ENTRY_KEYS | {"rule"}
        assert response["name"] == "when wave and open"


def test_write_and_list_keys(run_json, workspace):
    (workspace / "plans.yaml").write_text(
        "routines: {greet: [wave]}\ntasks: {visit: [greet]}\nresponses: [{when: wave, do: bow}]\n"
        "conditions: {at_mouth: {near: head, within: 0.25}}"
    )
    assert run_json("write plans.yaml") == [{"names": ["greet", "visit", "when wave", "at_mouth"]}]
    assert set(run_json("show at_mouth")[0]) == ENTRY_KEYS | {"rule"}
    assert set(run_json("teach noise kick --counter-example")[0]) >= TAKE_KEYS
    entries = run_json("list")
    assert all(set(entry) == {"name", "kind", "examples"} for entry in entries)
    kinds = {"action", "counter-example", "routine", "task", "response", "condition"}
    assert {entry["kind"] for entry in entries} == kinds


def test_edit_keys(run_json):
    expected = {"name": "wave", "take": 1, "start": 1.0, "end": 3.0}
    assert run_json("trim wave --take 1 --start 1 --end 3") == [pytest.approx(expected, abs=0.05)]
    assert run_json("rename wave hello") == [{"name": "hello", "kind": "action", "examples": 1}]
    assert run_json("forget hello") == [{"name": "hello", "kind": None, "examples": 0}]
    assert run_json("restore") == [{"name": "hello", "kind": "action", "examples": 1}]
    for command_line in ("undo", "redo --list", "redo"):
        assert [set(record) for record in run_json(command_line)] == [{"edit"}]
    assert set(run_json("forget hello --purge")[0]) == {"name", "kind", "examples", "erased"}


def test_recognition_keys(run_json):
    [result] = run_json("recognize wave")
    assert set(result) == {"file", "action", "best", "confidence"}
    assert [set(event) for event in run_json("spot wave")] == [EVENT_KEYS]
    assert [set(event) for event in run_json("spot reach")] == [EVENT_KEYS | {"object"}]


def test_evaluate_keys_and_index_columns(run_json, workspace):
    (workspace / "index.csv").write_text(
        "file,action,subject,start,end\nwave,wave,ana,1,3.6\nwave_bow,wave,ben,1,3.6\n"
    )
    [result] = run_json("evaluate index.csv")
    keys = "takes held_out accuracy accepted actions confusion f1 false_per_minute delay picture"
    assert set(result) == set(keys.split())
    assert (result["held_out"], result["confusion"]) == ("subject", [[2]])
    assert None not in result.values()
    takes = run_json("teach --index index.csv")
    assert [take["subject"] for take in takes] == ["ana", "ben"]


def test_check_keys(run_json):
    [result] = run_json("check wave")
    keys = (
        "file frames duration rate gaps rewinds people followed changes layout joints unit up"
        " frame tilt hip_centred swapped raised problems"
    )
    assert set(result) == set(keys.split())
    assert result["people"].keys() == {result["followed"]}


def test_motion_keys(run_json):
    assert set(run_json("perform bow --out bow.csv")[0]) == {"files", "duration", "joints"}
    assert set(run_json("export bow --out bow.yaml")[0]) == {"name", "file", "duration", "key"}


def test_robot_init_keys(run_json, workspace):
    (workspace / "robot.urdf").write_bytes((resources.share() / "urdf/humanoid.urdf").read_bytes())
    [result] = run_json("robot init robot.urdf --out robot.yaml")
    assert set(result) == {"profile", "limbs", "assumed", "cannot"}
    assert set(result["limbs"]) == {"torso", "head", "left_arm", "right_arm"}
