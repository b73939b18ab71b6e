"""The commands that teach, recognise and perform gestures from files."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from motorium.cli import main
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.recognition import RECOGNIZER_CLASSES
from motorium.serialization.ros_codecs import decode_trajectory
from tests.helpers.oracles import assert_trajectory_safe
from tests.helpers.recordings import (
    generate_skeletons,
    read_directory_files,
    write_skeleton_bag,
    write_skeleton_csv,
)
from tests.recognition.motion_fixtures import generate_motion, generate_static_pose


@pytest.fixture
def run_command(run_cli, writable_memory):
    """`run_cli` on a copy of the action memory, with text output split into lines."""
    return lambda *argv: run_cli(*argv) if "--json" in argv else run_cli(*argv).splitlines()


def test_teach_reads_csv_bag_and_index(run_command, tmp_path):
    write_skeleton_csv(tmp_path / "a.csv", generate_skeletons(5, "wave", "bow"))
    write_skeleton_bag(tmp_path / "b", generate_skeletons(6, "kick"), "sqlite3")
    (tmp_path / "index.csv").write_text("file,action,start,end\na.csv,挥手,0.8,4\nb,kick,,\n")
    assert run_command("teach", "kick", "b")[0] == "Taught kick, which now has 4 takes."
    run_command("teach", "--index", "index.csv")
    entries = run_command("list", "--json")
    assert entries[2] == {"name": "kick", "kind": "action", "examples": 5}
    assert entries[-1] == {"name": "挥手", "kind": "action", "examples": 1}


def test_recognize_prints_one_record_per_file(run_command, tmp_path):
    write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(9, "bow"))
    write_skeleton_csv(tmp_path / "idle.csv", generate_skeletons(9, pause=3))
    bow, idle = run_command("recognize", "bow.csv", "idle.csv", "--json")
    assert list(bow) == ["file", "action", "best", "confidence"]
    assert (bow["file"], bow["action"], bow["best"]) == ("bow.csv", "bow", "bow")
    assert idle["action"] is None
    assert 0 <= idle["confidence"] < 0.5 < bow["confidence"] <= 1


@pytest.mark.slow
def test_spot_detects_the_same_events_in_every_format(run_command, tmp_path):
    frames = generate_skeletons(9, "cheer", "wave")
    write_skeleton_csv(tmp_path / "s.csv", frames)
    for storage in ("mcap", "sqlite3"):
        write_skeleton_bag(tmp_path / storage, frames, storage)
    events = run_command("spot", "s.csv", "mcap", "sqlite3", "--json")
    keys = ["file", "kind", "action", "start", "end", "announced", "confidence", "position"]
    assert list(events[0]) == keys
    assert all(event.pop("person") for event in events[2:])  # This CSV has no person column.
    assert [event.pop("file") for event in events[::2]] == ["s.csv", "mcap", "sqlite3"]
    assert events[0] == events[2] == events[4]
    assert [event["action"] for event in events] == ["cheer", "wave"] * 3


def test_mislabelled_take_is_reported_and_can_be_removed(run_command, tmp_path):
    write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(9, "bow"))
    [new_take] = run_command("teach", "wave", "bow.csv", "--json")
    assert (new_take["take"], list(new_take["flaws"])) == (4, ["confusable", "unlike_the_others"])
    assert run_command("show", "wave")[-1].endswith("confusable with 'bow'; unlike the other takes")
    [entry] = run_command("forget", "wave", "--take", "4", "--json")
    assert entry == {"name": "wave", "kind": "action", "examples": 3}
    takes = run_command("show", "wave", "--json")
    assert [(take["part"], take["flaws"]) for take in takes] == [("right arm", {})] * 3


def test_rename_and_forget_change_the_detected_events(run_command, tmp_path):
    write_skeleton_csv(tmp_path / "s.csv", generate_skeletons(9, "wave", "bow"))
    run_command("rename", "wave", "{hello}")
    run_command("forget", "bow")
    assert [event["action"] for event in run_command("spot", "s.csv", "--json")] == ["{hello}"]
    assert run_command("show", "{hello}")[0] == "{hello}: action, 3 takes"


def test_counter_example_is_listed_but_not_performable(run_command, writable_memory, tmp_path):
    (tmp_path / "s.csv").write_text(format_skeleton_csv(generate_motion(9, "wave").mirror()))
    run_command("teach", "swatting", "s.csv", "--counter-example")
    assert run_command("list")[-1].split()[:3] == ["swatting", "counter-example", "1"]
    assert run_command("spot", "s.csv") == ["s.csv: no events"]
    assert run_command("spot", "s.csv", "--json") == []
    assert main(["perform", "swatting", "--out", "x.csv", "--memory", str(writable_memory)]) == 2


def test_recognizer_flag_selects_the_published_recognizer(run_command, tmp_path):
    write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(1, "bow"))
    [columns_result], [published_result] = (
        run_command("recognize", "bow.csv", "--json", "--recognizer", name)
        for name in RECOGNIZER_CLASSES
    )
    assert columns_result["best"] == published_result["best"] == "bow"
    assert columns_result["confidence"] != published_result["confidence"]


def test_static_pose_is_taught_and_performed(run_command, tmp_path):
    (tmp_path / "pose.csv").write_text(format_skeleton_csv(generate_static_pose(1, "point")))
    assert run_command("teach", "point", "pose.csv")[1].endswith("a static pose: good")
    run_command("perform", "point", "--out", "point.csv")
    last_row = np.genfromtxt("point.csv", delimiter=",", names=True)[-1]
    assert abs(last_row["right_shoulder_pitch"]) == pytest.approx(np.pi / 2, abs=0.3)


def test_check_detects_a_mirrored_camera_from_the_raised_hand(tmp_path, capsys):
    """A mirrored webcam swaps left and right."""
    recording = tmp_path / "mirrored.csv"
    recording.write_text(format_skeleton_csv(generate_motion(9, "hand_up").mirror()))
    main(["check", str(recording)])
    expected_advice = "The left hand is up. If you raised your right, give --mirrored"
    assert expected_advice in capsys.readouterr().out
    main(["check", str(recording), "--mirrored"])
    assert "left and right are correct" in capsys.readouterr().out


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_perform_writes_one_safe_trajectory_to_csv_or_bag(run_command, robot, tmp_path, storage):
    run_command("perform", "wave", "--out", "wave.csv")
    run_command("perform", "wave", "--out", "wave", "--storage", storage)
    with AnyReader([tmp_path / "wave"]) as reader:
        [(connection, _, data)] = reader.messages()
        trajectory = decode_trajectory(reader.deserialize(data, connection.msgtype))
    assert_trajectory_safe(robot, trajectory, robot.home)
    table = np.genfromtxt("wave.csv", delimiter=",", names=True)
    assert table.dtype.names == ("time", *robot.joint_names)
    np.testing.assert_array_equal(table["right_elbow"], trajectory.positions[:, 11])
    assert np.ptp(table["right_elbow"]) > 1
    assert not table["left_elbow"].any()


@pytest.mark.parametrize("file_name", ["take.csv", "wave.gif"])
def test_perform_rejects_a_recording_or_gif_as_output(action_memory, tmp_path, capsys, file_name):
    content = write_skeleton_csv(tmp_path / "take.csv", generate_skeletons(1, "bow")).read_bytes()
    output_path = str(tmp_path / file_name)
    assert main(["perform", "wave", "--out", output_path, "--memory", str(action_memory)]) == 2
    assert file_name in capsys.readouterr().err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


def test_counter_example_that_suppresses_an_action_prints_a_warning(tmp_path, capsys):
    def teach_take(name, action, *flags):
        take = write_skeleton_csv(tmp_path / "take.csv", generate_skeletons(1, action))
        assert main(["teach", name, str(take), *flags, "--memory", str(tmp_path / "m")]) == 0
        return capsys.readouterr().err

    teach_take("kick", "kick")
    assert not teach_take("stretching", "cheer", "--counter-example")
    assert teach_take("coffee", "kick", "--counter-example").count("suppress a take of 'kick'") == 1


@pytest.mark.slow
def test_perform_applies_mirror_repeat_speed_and_blend(run_command, tmp_path):
    def compute_trajectory(*arguments):
        run_command("perform", *arguments, "--out", "out.csv")
        return np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)

    wave, mirrored = compute_trajectory("wave"), compute_trajectory("wave", "--mirror")
    assert not mirrored["right_elbow"].any()
    assert mirrored["left_elbow"].max() == pytest.approx(wave["right_elbow"].max(), abs=0.05)
    repeated = compute_trajectory("wave", "--repeat", "2", "--speed", "0.5")
    assert repeated["time"][-1] == pytest.approx(4 * wave["time"][-1], rel=0.1)
    blend, kick = compute_trajectory("wave 0.7, kick 0.3"), compute_trajectory("kick")
    assert blend["right_elbow"].max() == pytest.approx(0.7 * wave["right_elbow"].max(), abs=0.05)
    expected_hip_pitch = 0.3 * kick["left_hip_pitch"].max()
    assert blend["left_hip_pitch"].max() == pytest.approx(expected_hip_pitch, abs=0.05)


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("teach wave good.csv absent.csv", "absent.csv: The recording does not exist"),
        ("teach wave good.csv bad.csv", "bad.csv: The file has no column left_shoulder_x"),
        ("teach wave good.csv twice.csv", "twice.csv: Time goes back"),
        ("teach wave binary.csv", "not UTF-8"),
        ("teach good.csv good.csv", "good.csv is a file; give teach a NAME"),
        ("teach wave", "either a NAME and its FILEs"),
        ("teach --index good.csv", "no header row with a 'file' column"),
        ("teach wave good.csv --counter-example", "'wave' is already the name of an action"),
        ("show dance", "the known ones are: wave"),
        ("rename wave bow", "'bow' is already the name"),
        ("rename dance jig", "No action is named 'dance'"),
        ("forget wave --take 0", "has takes 1 to 3, and no take 0"),
        ("spot bad.csv", "bad.csv: The file has no column"),
        ("spot empty.csv", "empty.csv: Nobody is tracked"),
        ("perform dance --out x.csv", "the known ones are: wave, bow, kick, cheer"),
        ("perform wave --out x.csv --robot absent.yaml", "profile absent.yaml"),
        ("perform wave --out x.csv --speed 11", "--speed must be from 0.05 to 10"),
        ("perform wave --out x.csv --repeat 100 --speed 0.1", "at most 600 s"),
        ("perform wave --out good.csv/x.csv", "good.csv"),
    ],
)
def test_user_error_prints_one_line_and_changes_nothing(
    run_command, writable_memory, tmp_path, capsys, command, expected_message
):
    valid_csv = write_skeleton_csv(tmp_path / "good.csv", generate_skeletons(9, "wave")).read_text()
    (tmp_path / "bad.csv").write_text("time,speed\n0,1\n")
    (tmp_path / "twice.csv").write_text(valid_csv * 2)
    (tmp_path / "empty.csv").write_text(valid_csv.splitlines()[0])
    (tmp_path / "binary.csv").write_bytes(bytes(range(255, 0, -1)))
    original_files = read_directory_files(tmp_path)
    assert main([*command.split(), "--memory", str(writable_memory)]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert expected_message in message
    assert read_directory_files(tmp_path) == original_files


def test_failed_command_does_not_create_a_memory(tmp_path, capsys):
    for command in ("list", "forget wave", "rename a b", "teach wave absent.csv"):
        assert main([*command.split(), "--memory", str(tmp_path / "new")]) == 2
    assert "There is no memory at" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
