"""The commands for routines, tasks, responses and actions with objects."""

import shutil

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from motorium.demo.kitchen import KITCHEN, KitchenDemonstrator
from motorium.formats.objects import format_objects
from motorium.messages import Objects
from tests.helpers.oracles import compute_link_origins
from tests.helpers.recordings import (
    generate_skeletons,
    read_directory_files,
    write_scene_csvs,
    write_skeleton_csv,
)

PLANS_YAML = """
routines:
  greet: [wave, bow, wave]
  mood: [[cheer, kick], [kick, cheer]]
Responses:
  - {when: wave, states: open, do: greet, priority: 2}
"""
NESTED_ROUTINES = ", ".join(f"r{level}: [r{level + 1}, r{level + 1}]" for level in range(40))


@pytest.fixture
def kitchen_memory(task_memory, tmp_path):
    """A writable copy of the task memory, beside its scene in kitchen.csv."""
    (tmp_path / "kitchen.csv").write_text(format_objects([KITCHEN]))
    return shutil.copytree(task_memory, tmp_path / "memory")


@pytest.mark.slow
def test_routine_is_taught_once_then_detected_and_performed(run_cli, writable_memory, tmp_path):
    demonstration = generate_skeletons(5, "wave", "bow", "wave", "cheer")
    write_skeleton_csv(tmp_path / "complete.csv", demonstration)
    assert "├─ bow" in run_cli("teach", "greet", "complete.csv", "--routine")
    write_skeleton_csv(tmp_path / "partial.csv", generate_skeletons(9, "wave", "wave", "cheer"))
    events = run_cli("spot", "partial.csv", "--json")
    assert [event["action"] for event in events if event["kind"] == "routine"] == ["greet"]
    assert run_cli("list", "--json")[-1] == {"name": "greet", "kind": "routine", "examples": 1}
    run_cli("perform", "greet", "--out", "greet.csv")
    table = np.genfromtxt("greet.csv", delimiter=",", names=True)
    assert (np.diff(table["time"]) > 0).all()
    assert table["waist_pitch"].argmax() < table["left_shoulder_pitch"].argmax()


@pytest.mark.slow
def test_tasks_are_distinguished_by_their_objects(run_cli, kitchen_memory, tmp_path):
    frames = KitchenDemonstrator(4).fetch("cup").fetch("milk").generate_frames()
    run_cli("teach", "cereal", *write_scene_csvs(tmp_path / "a", frames), "--task")
    for object_name, task in (("milk", "cereal"), ("teapot", "tea")):
        frames = KitchenDemonstrator(8).fetch("cup").fetch(object_name).generate_frames()
        events = run_cli("spot", *write_scene_csvs(tmp_path / "b", frames), "--json")
        plan_events = [event for event in events if event["kind"] != "action"]
        assert [(event["kind"], event["action"], event.get("object")) for event in plan_events] == [
            ("routine", "fetch", "cup"),
            ("routine", "fetch", object_name),
            ("task", task, None),
        ]
    assert "└─ fetch milk to tray\n     ├─ approach milk" in run_cli("show", "cereal")
    assert "with cup, until touching" in run_cli("show", "reach")
    frames = KitchenDemonstrator(8).approach("milk").reach("milk").generate_frames()
    [result] = run_cli("recognize", *write_scene_csvs(tmp_path / "c", frames), "--json")
    assert result["action"] == "reach"


@pytest.mark.slow
def test_perform_reaches_the_current_object_position(run_cli, kitchen_memory, robot, tmp_path):
    (tmp_path / "near.csv").write_text("time,name,x,y,z\n0,Ball,0.35,-0.1,1.2\n")
    run_cli("perform", "reach", "--object", "ball", "--objects", "near.csv", "--out", "reach.csv")
    final_positions = np.loadtxt("reach.csv", delimiter=",", skiprows=1)[-1:, 1:]
    palm_position = compute_link_origins(robot.joint_names, final_positions)["right_palm"]
    np.testing.assert_allclose(palm_position, [[0.35, -0.1, 1.2]], atol=0.002)
    output = run_cli("perform", "tea", "--objects", "kitchen.csv", "--out", "tea.csv")
    assert "tea.commands.csv" in output
    assert np.genfromtxt("tea.commands.csv", delimiter=",", names=True)["right_holds"].any()
    run_cli("perform", "tea", "--objects", "kitchen.csv", "--out", "bag")
    with AnyReader([tmp_path / "bag"]) as bag:
        assert set(bag.topics) == {"/joint_trajectory", "/cmd_vel", "/grasp"}


def test_references_stay_consistent_through_write_teach_rename_and_forget(
    run_cli, writable_memory, tmp_path
):
    (tmp_path / "plans.yaml").write_text(PLANS_YAML)
    for _ in range(2):
        run_cli("write", "plans.yaml")
    write_skeleton_csv(tmp_path / "kick.csv", generate_skeletons(9, "kick"))
    run_cli("teach", "bow", "kick.csv", "--response")
    run_cli("rename", "wave", "hello")
    assert [tuple(entry.values()) for entry in run_cli("list", "--json")[4:]] == [
        ("greet", "routine", 1),
        ("mood", "routine", 2),
        ("when hello and open", "response", 1),
        ("when kick", "response", 1),
    ]
    assert "└─ hello" in run_cli("show", "greet")
    assert "needed by 'greet', 'when kick'" in run_cli("forget", "bow", status=2)
    assert "Forgot" in run_cli("forget", "when kick")


def test_edit_cannot_invalidate_the_condition_of_a_take(run_cli, tmp_path):
    def write_condition(distance_m, status=0):
        text = f"conditions: {{up: {{near: head, within: {distance_m}}}}}"
        (tmp_path / "c.yaml").write_text(text)
        return run_cli("write", "c.yaml", status=status)

    write_condition(0.3)
    skeletons = [skeleton for skeleton, _ in KitchenDemonstrator(1).wait().generate_frames()]
    head_position = skeletons[0].positions[skeletons[0].joint_names.index("head")]
    frames = []
    for skeleton in skeletons:
        hat_positions = head_position + np.array([[0, 0, max(0.6 - skeleton.stamp, 0.1)]])
        objects = Objects(skeleton.stamp, ("hat",), hat_positions, np.zeros((1, 3)))
        frames.append((skeleton, objects))
    assert "until up" in run_cli("teach", "crowned", *write_scene_csvs(tmp_path / "a", frames))
    assert "take 1 of 'crowned' contains no object interaction" in write_condition(0.05, status=2)
    run_cli("forget", "crowned")
    run_cli("forget", "up")
    assert "contains no object interaction" in run_cli("restore", "crowned", status=2)
    run_cli("restore", "up")
    run_cli("restore", "crowned")

    manifest_path = tmp_path / "memory/manifest.yaml"  # A merge can do what an edit cannot.
    manifest_path.write_text(manifest_path.read_text().replace("within: 0.3", "within: 0.05"))
    recording = write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(1, "wave"))
    run_cli("teach", "wave", recording)
    output = run_cli("recognize", recording)
    assert "wave.csv: wave" in output and "Take 1 of 'crowned' is damaged" in output
    assert "under the current conditions" in run_cli("show", "crowned")
    write_condition(0.3)
    assert "damaged" not in run_cli("list")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("tasks: {a: [b], b: [fetch, a]}", "'a' contains itself: a > b > a"),
        ("routines: {fetch: [reach, fetch]}", "contains itself"),
        ("routines: {a: [reach, dance]}", "'a' needs 'dance'"),
        ("routines: {reach: [lift]}", "already the name of an action"),
        ("tasks: {a: [{do: tea, object: cup}]}", "has no single object parameter"),
        ("tasks: {a: [{do: fetch, objekt: cup}]}", "unknown key 'tasks.a.0.objekt'"),
        ("tasks: {a: [{do: fetch, at: tray}]}", "must be given together"),
        ("tasks: {a: [{do: fetch, at: tray, offset: 100}]}", "key 'tasks.a.0': 'at' and"),
        ("responses: [{when: lift, do: tea}, {when: lift, do: fetch}]", "two responses are"),
        ("responses: {when: lift, do: tea}", "should be a valid list"),
        ("tasks: {a: [{do: lift, at: tray, offset: [0, 0, 1]}]}", "'lift' places no object"),
        ("tasks: {a: []}", "at least 1 item"),
        ("responses: [{do: fetch}]", "needs 'when' or 'states'"),
        ("conditions: {held: {near: head, within: 1}}", "a name of its own"),
        (f"routines: {{{NESTED_ROUTINES}, r40: [lift]}}", "levels deep"),
        ("routines:\n  a: [reach]\n  a: [lift]", "line 3: 'a' is given twice"),
        ("routines:\n\ta: [reach]", "line 2 has a tab"),
        ("[", "Cannot use"),
    ],
)
def test_invalid_plan_file_is_reported_and_changes_nothing(
    run_cli, kitchen_memory, tmp_path, text, expected_message
):
    original_files = read_directory_files(kitchen_memory)
    (tmp_path / "plans.yaml").write_text(text)
    assert expected_message in run_cli("write", "plans.yaml", status=2)
    assert read_directory_files(kitchen_memory) == original_files


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (
            "fetch --object kettle --objects kitchen.csv",
            "No object 'kettle' is detected; detected objects: table",
        ),
        ("fetch", "No object 'cup' is detected"),
        ("fetch", "No scene was given. Pass one with --objects."),
        ("tea --object cup", "has no single object parameter"),
        ("fetch,lift", "can be blended"),
    ],
)
def test_infeasible_goal_writes_nothing(
    run_cli, kitchen_memory, tmp_path, arguments, expected_message
):
    assert expected_message in run_cli("perform", *arguments.split(), "--out", "x.csv", status=2)
    assert not (tmp_path / "x.csv").exists()
