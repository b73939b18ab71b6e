"""The displayed status of stored takes of synthetic people."""

from motorium.pipeline import Pipeline
from motorium.studio.take_status import compute_take_statuses, describe_new_take
from motorium.utils.take_label import TakeLabel
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv


def test_damaged_take_keeps_its_index_and_names_its_file(tmp_path):
    takes = [
        write_skeleton_csv(tmp_path / f"{seed}.csv", generate_skeletons(seed, "wave"))
        for seed in (1, 2)
    ]
    file = Pipeline(tmp_path / "memory").teach("wave", *takes).get_take("wave", 1).skeleton_file
    file.unlink()
    damaged, valid = compute_take_statuses(Pipeline(tmp_path / "memory"), "wave")
    assert (damaged.severity, valid.severity) == ("error", "success")
    assert file.name in damaged.message


def test_status_of_an_object_take_describes_the_interaction(task_memory):
    statuses = compute_take_statuses(Pipeline(task_memory), "lift")
    assert [status.message for status in statuses] == ["with cup, until held"]


def test_status_of_a_new_counter_example_names_the_suppressed_action(tmp_path):
    pipeline = Pipeline(tmp_path / "memory")
    file = write_skeleton_csv(tmp_path / "kick.csv", generate_skeletons(1, "kick"))
    assert describe_new_take(pipeline.add_takes([TakeLabel(file, "kick")])).severity == "success"
    status = describe_new_take(pipeline.add_takes([TakeLabel(file, "swing")], counter_example=True))
    assert status.severity == "warning"
    assert "suppress a take of 'kick'" in status.message
