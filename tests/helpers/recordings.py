"""Synthetic recordings for tests, and the policy for missing test dependencies."""

import os

import pytest

from motorium.body import Motion
from motorium.demo.synthetic_person import SyntheticPerson
from motorium.formats.objects import format_objects
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.ingestion import PersonSelector


def skip_unless(condition, reason):
    """Skip the test if `condition` is false. In CI, which has every dependency, fail instead."""
    if not condition:
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason, allow_module_level=True)


def generate_skeletons(seed, *actions, **options):
    return SyntheticPerson(seed).generate_skeletons(actions, **options)


def to_observations(skeletons):
    selector = PersonSelector(person_timeout=1.0)
    return [frame for skeleton in skeletons if (frame := selector.process_skeleton(skeleton))]


def to_motion(skeletons):
    frames = to_observations(skeletons)
    return Motion.from_frames([frame.stamp for frame in frames], [frame.points for frame in frames])


def write_skeleton_csv(path, skeletons):
    path.write_text(format_skeleton_csv(to_motion(skeletons)))
    return path


def write_skeleton_bag(path, skeletons, storage="mcap"):
    write_bag(
        path, (BagEntry("/skeleton", skeleton.stamp, skeleton) for skeleton in skeletons), storage
    )
    return path


def read_directory_files(directory):
    files = (
        path for path in directory.rglob("*") if path.is_file() and path.parent.name != "cache"
    )
    return {path: path.read_bytes() for path in files}


def to_scene_observations(frames):
    """Convert (skeleton, objects) pairs to observations."""
    selector = PersonSelector(person_timeout=1.0)
    return [selector.process_skeleton(*frame) for frame in frames]


def write_scene_csvs(stem, frames):
    """Write a skeleton CSV and an objects CSV, and return them as command-line arguments."""
    objects_path = stem.with_suffix(".objects.csv")
    objects_path.write_text(format_objects(objects for _, objects in frames))
    return (
        str(write_skeleton_csv(stem.with_suffix(".csv"), [skeleton for skeleton, _ in frames])),
        "--objects",
        str(objects_path),
    )
