"""`motorium test` on synthetic recordings."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from motorium.application.behavior_log import BehaviorLog
from motorium.application.replay_verification import verify_replay
from motorium.demo.kitchen import record_steps
from motorium.messages import ActionEvent
from motorium.pipeline import Pipeline
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

pytestmark = pytest.mark.slow

EXPECTATIONS_PATH = Path("visit.csv.expected.yaml")


@pytest.fixture
def pipeline(run_cli, writable_memory):
    """A memory that responds to a kick with a bow, and a recording of a kick and a cheer."""
    write_skeleton_csv(Path("visit.csv"), generate_skeletons(9, "kick", "cheer"))
    pipeline = Pipeline(writable_memory)
    pipeline.bind("kick", "bow")
    return pipeline


def get_actions(records):
    return [record.action for record in records]


def test_further_takes_pass_and_a_deleted_response_fails(run_cli, pipeline):
    assert "2 events, 1 goal" in run_cli("test", "visit.csv", "--update")
    text = EXPECTATIONS_PATH.read_text()
    assert yaml.safe_load(text)["goals"] == [{"action": "bow", "result": "OK"}]

    for action in ("kick", "bow"):
        pipeline.teach(action, write_skeleton_csv(Path("take.csv"), generate_skeletons(5, action)))
    assert "PASSED" in run_cli("test", "visit.csv", EXPECTATIONS_PATH)
    run_cli("test", "visit.csv", "--update")
    assert EXPECTATIONS_PATH.read_text() == text

    pipeline.forget(*pipeline.memory.responses)
    with pytest.raises(SystemExit, match="1"):
        run_cli("test", "visit.csv", "--junit", "report.xml")
    failure = ElementTree.parse("report.xml").find("testsuite[@failures='1']/testcase/failure")
    assert "Expected the goal bow with result OK, but saw no more goals." in failure.get("message")
    assert "-- {action: bow, result: OK}" in failure.text.splitlines()
    with pytest.raises(AssertionError, match="the goal bow"):
        pipeline.verify_recording("visit.csv")


def test_states_and_imitation_select_the_goals(pipeline):
    pipeline.bind("kick", "wave", states="door open")
    result = pipeline.verify_recording("visit.csv", update=True, imitate=True, states="door open")
    assert get_actions(result.goals) == ["wave", "cheer"]
    assert get_actions(result.events) == get_actions(pipeline.spot("visit.csv"))


def test_update_warns_of_an_uncertain_event(tmp_path, caplog):
    log = BehaviorLog()
    log.add_message(ActionEvent("wave", 0, 1, 2, 0.6))
    log.add_message(ActionEvent("bow", 3, 4, 5, 0.9))
    verify_replay(tmp_path, lambda: log, tmp_path / "expected.yaml", update=True, tolerance=None)
    [message] = caplog.messages
    assert "uncertain event wave" in message


def test_json_lines_of_spot_are_accepted_but_never_replaced(run_cli, pipeline):
    events = run_cli("spot", "visit.csv", "--json")
    Path("events.jsonl").write_text("\n".join(map(json.dumps, events)))
    argv = ["test", "visit.csv", "--expect", "events.jsonl", "--tolerance", 0]
    assert "2 events, goals not compared" in run_cli(*argv)
    assert "--expect must be a .yaml" in run_cli(*argv, "--update", status=2)


def test_unusable_input_is_an_error_in_the_report(run_cli, pipeline):
    Path("profile.yaml").write_text("urdf: robot.urdf")
    output = run_cli("test", "visit.csv", "--update", "--expect", "profile.yaml", status=2)
    assert "unknown key 'urdf'" in output
    assert Path("profile.yaml").read_text() == "urdf: robot.urdf"

    output = run_cli("test", "visit.csv", "<a>\x01&.csv", "--junit", "report.xml", status=2)
    assert "--update` writes it" in output
    names = [case.get("name") for case in ElementTree.parse("report.xml").iterfind(".//error/..")]
    assert names == ["visit.csv", "<a>\\x01&.csv"]

    run_cli("test", "visit.csv", "--tolerance", "nan", "--junit", "report.xml", status=2)
    assert "tolerance must be" in ElementTree.parse("report.xml").find(".//error").text


def test_robot_handles_the_recorded_objects(task_memory, tmp_path):
    recording = record_steps(tmp_path)["reach"]
    [goal] = Pipeline(task_memory).verify_recording(recording, update=True, imitate=True).goals
    assert (goal.action, goal.result, len(goal.steps)) == ("reach", "OK", 1)
