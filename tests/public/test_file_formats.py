"""The keys of profiles, layouts, plan files and manifests, and the columns of CSV files."""

from pathlib import Path

import pytest
import yaml

from motorium import Pipeline, resources

PROFILE = """
limbs:
  left_arm:
    joints: &joints [left_shoulder_pitch, left_shoulder_roll, left_shoulder_yaw, left_elbow]
    acceleration: 80
    speed: 3
landmarks:
  left_shoulder: left_shoulder
  left_elbow: left_forearm
  left_wrist: {link: left_wrist, xyz: [0, 0, 0.01]}
root: {link: world, xyz: [0, 0, 0], rpy: [0, 0, 0]}
controllers: {arm_controller: *joints}
ranges: {left_elbow: [0, 2]}
home: {left_elbow: 0.25}
meshes: false
capsules: [{link: left_forearm, from: [0, 0, -0.1], to: [0, 0, -0.15], radius: 0.01}]
allowed_contacts: [[pelvis, torso], [torso, head], [pelvis, left_thigh], [pelvis, right_thigh]]
keep_out: {wall: {min: [2, -1, 0], max: [3, 1, 2]}}
hands: {palms: {left: left_palm}, command: grasp, state: grip}
base: {cmd_vel: cmd_vel, odometry: odom, speed: 0.5, turn_rate: 1, acceleration: 0.8,
       centre: [-0.3, 0], radius: 0.48}
"""
LAYOUT = """
joints: [A, B, C, D, E, F]
names: {A: left_shoulder, B: right_shoulder, C: left_elbow, D: right_elbow, E: left_wrist,
        F: right_wrist}
axes: away left up
unit: cm
"""
PLAN_FILE = """
routines:
  greet: [[wave, bow], [bow, wave]]
tasks:
  serve: [{do: place, object: cup, at: tray, offset: [0, 0.08, 0.075]}]
responses:
  - {when: wave, states: [open], do: reach, object: cup, priority: 1}
conditions:
  at_mouth: {near: head, within: 0.25}
"""


def read_header(path):
    return Path(path).read_text().partition("\n")[0].split(",")


def test_profile_with_every_key_loads(workspace):
    urdf_path = str(resources.share() / "urdf/humanoid.urdf")
    Path("robot.yaml").write_text(yaml.safe_dump({"urdf": urdf_path}) + PROFILE)
    pipeline = Pipeline("memory", robot="robot.yaml")
    motion = pipeline.perform("wave", mirror=True)
    assert motion.positions[0, motion.joint_names.index("left_elbow")] == pytest.approx(0.25)


def test_layout_with_every_key_loads(run_json):
    Path("layout.yaml").write_text(LAYOUT)
    header = ",".join(f"{axis}{index}" for index in range(6) for axis in "xyz")
    row = "0,19,142,0,-19,142,0,23,112,0,-23,112,4,24,86,4,-24,86"
    rows = [f"{frame},{row}" for frame in range(30)]
    Path("numbered.csv").write_text("\n".join([f"frame,{header}", *rows]))
    [result] = run_json("check numbered.csv --layout layout.yaml --fps 30")
    assert result["unit"] == "cm"
    assert {"left_shoulder", "right_wrist"} <= set(result["joints"])


def test_plan_file_keys_and_manifest_keys(run_json):
    Path("plans.yaml").write_text(PLAN_FILE)
    Path("index.csv").write_text("file,action,subject\nwave,wave,ana\nbow,bow,ana\n")
    for command_line in (
        "teach place place",
        "teach --index index.csv",
        "teach noise kick --counter-example",
        "write plans.yaml",
        "forget bow --take 2",
        "forget lift",
    ):
        run_json(command_line)
    manifest = yaml.safe_load(Path("memory/manifest.yaml").read_text())
    keys = "format revision actions counter_examples routines tasks responses conditions forgotten"
    assert set(manifest) == set(keys.split())
    assert manifest["format"] == 1

    entries = manifest["actions"] + manifest["counter_examples"]
    assert all(set(entry) == {"name", "takes"} for entry in entries)
    takes = {entry["name"]: entry["takes"][-1] for entry in entries}
    take_keys = {"file", "start", "end", "sum"}
    assert set(takes["noise"]) == take_keys
    assert set(takes["wave"]) == take_keys | {"subject"}
    assert set(takes["reach"]) == take_keys | {"objects"}
    assert Path(takes["wave"]["file"]).parent == Path("takes")

    wave, bow = {"do": "wave"}, {"do": "bow"}
    assert manifest["routines"] == [{"name": "greet", "showings": [[wave, bow], [bow, wave]]}]
    step = {"do": "place", "object": "cup", "at": "tray", "offset": [0, 0.08, 0.075]}
    assert manifest["tasks"] == [{"name": "serve", "showings": [[step]]}]
    [response] = yaml.safe_load(PLAN_FILE)["responses"]
    assert manifest["responses"] == [{"name": "when wave and open", **response}]
    assert manifest["conditions"] == [{"name": "at_mouth", "near": "head", "within": 0.25}]
    assert [set(entry) for entry in manifest["forgotten"]] == [
        {"section", "take", "item"},
        {"section", "position", "item"},
    ]


def test_skeleton_and_object_csv_columns(run_json):
    header = read_header(run_json("show wave")[0]["file"])
    assert header[0] == "time"
    assert {"pelvis_x", "left_wrist_y", "right_ankle_z"} <= set(header)
    assert read_header("kitchen.csv") == ["time", "name", *"xyz", "size_x", "size_y", "size_z"]


def test_trajectory_and_command_csv_columns(run_json):
    [result] = run_json("perform lift --speed 4 --object ball --objects ball.csv --out lift.csv")
    assert result["files"] == ["lift.csv", "lift.commands.csv"]
    assert read_header("lift.csv") == ["time", *result["joints"]]
    expected = ["time", "ahead", "left", "turn", "left_holds", "right_holds"]
    assert read_header("lift.commands.csv") == expected
