import json
from pathlib import Path

import pytest
from PIL import Image

from motorium.cli import main
from motorium.evaluation import EventMetrics
from motorium.evaluation.open_set import TakeOutcome, compute_threshold_curve
from motorium.messages import ActionEvent
from motorium.recognition import extract_motion_take
from motorium.utils.take_label import TakeLabel
from tests.helpers.recordings import generate_skeletons, to_motion, write_skeleton_csv


def test_label_matches_one_event_with_same_action_and_sufficient_iou():
    labels = [
        TakeLabel(Path(), "a", "", 0, 1),
        TakeLabel(Path(), "b", "", 4, 5),
        TakeLabel(Path(), "a", "", 8, 9),
    ]
    spans = [("a", 0, 1), ("a", 0.2, 1), ("a", 4, 5), ("b", 4.8, 6), ("a", 8.5, 9.5)]
    events = [ActionEvent(action, start, end, end + 0.25, 1) for action, start, end in spans]
    metrics = EventMetrics.from_events(events, labels, 30)
    assert (metrics.f1, metrics.false_per_minute, metrics.delay) == (2 * 2 / (3 + 5), 6, 0.5)
    assert (metrics + metrics).f1 == metrics.f1


def test_metrics_of_zero_duration_have_no_false_positive_rate():
    assert EventMetrics().false_per_minute == 0


@pytest.fixture
def run_evaluate(tmp_path, capsys):
    """A function that evaluates index rows, and returns stdout, or stderr on failure."""

    def run_command(rows, *options):
        index_path = tmp_path / "index.csv"
        index_path.write_text("file,action,subject,start,end\n" + "\n".join(rows))
        status = main(["evaluate", str(index_path), "--out", str(tmp_path / "c.png"), *options])
        output = capsys.readouterr()
        return output.err if status else output.out

    return run_command


@pytest.mark.slow
def test_each_subject_is_held_out_from_training(run_evaluate, tmp_path):
    rows = []
    for seed in (1, 2, 3):
        for action in ("wave", "bow"):
            frames = generate_skeletons(seed, action)
            write_skeleton_csv(tmp_path / f"{action}{seed}.csv", frames)
            take = extract_motion_take(action, to_motion(frames))
            rows.append(f"{action}{seed}.csv,{action},p{seed},{take.start},{take.end}")
    write_skeleton_csv(tmp_path / "single.csv", generate_skeletons(3, "kick"))
    rows.append("single.csv,single subject,p3,,")
    result = json.loads(run_evaluate(rows, "--json", "--takes", "1"))
    assert (result["held_out"], result["accuracy"]) == ("subject", 6 / 7)
    assert [row[:2] for row in result["confusion"][:2]] == [[3, 0], [0, 3]]
    assert (result["f1"], result["false_per_minute"]) == (1, 0)
    assert -0.2 < result["delay"] < 0.5
    with Image.open(result["picture"]) as image:
        assert len(image.getcolors(2**16)) > 3
    assert (result["recall"], result["false_trigger_rate"]) == (1, 0)
    assert result["thresholds"][0]["precision"] == 1
    with Image.open(result["thresholds_picture"]) as image:
        assert len(image.getcolors(2**16)) > 3


@pytest.mark.slow
def test_one_gesture_under_two_names_always_triggers_falsely(run_evaluate, tmp_path):
    for seed in range(4):
        write_skeleton_csv(tmp_path / f"{seed}.csv", generate_skeletons(seed, "wave"))
    output = run_evaluate([f"{seed}.csv,name{seed % 2},p{seed // 2},," for seed in range(4)])
    assert "False triggers      100.0%" in output


def test_threshold_curve_counts_events_by_midpoint_and_confidence():
    events = [
        ActionEvent("a", 0, 1, 1.3, 0.9),
        ActionEvent("a", 1.8, 3, 3.3, 0.6),
        ActionEvent("a", 8, 9, 9.3, 0.99),  # In no label.
    ]
    takes = [("a", 0, True), ("b", 2, False), ("a", 4, True), ("b", 6, False)]
    outcomes = [
        TakeOutcome.from_events(TakeLabel(Path(), action, "", start, start + 1), is_taught, events)
        for action, start, is_taught in takes
    ]
    curve = {threshold: metrics for threshold, *metrics in compute_threshold_curve(outcomes)}
    assert (curve[0.6], curve[0.9], curve[0.95]) == ([0.5, 0.5, 0.5], [1, 0.5, 0], [None, 0, 0])
    assert compute_threshold_curve(outcomes[::2]) == ()


def test_index_without_subjects_reports_that_none_were_held_out(run_evaluate, tmp_path):
    for seed in (1, 2):
        write_skeleton_csv(tmp_path / f"{seed}.csv", generate_skeletons(seed, "wave"))
    assert "fewer than two subjects" in run_evaluate(["1.csv,wave,,,", "2.csv,wave,,,"])
    assert "at least two takes" in run_evaluate(["1.csv,wave,,,"])
