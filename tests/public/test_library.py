"""The documented imports, parameter names and result attributes of the library."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

from motorium import Pipeline, resources
from motorium.demo.sandbox import Sandbox
from motorium.errors import GoalError, MotoriumError, SilenceError
from motorium.evaluation import evaluate
from motorium.fitting import init_profile
from motorium.formats.events import difference, read_events
from motorium.generation import GatedLayer, PrimitiveNetwork, SharedLayer

# The leading parameters of each callable, in order. More may follow.
SIGNATURES = [
    (Pipeline, "memory robot recognizer"),
    (Pipeline.teach, "action counter_example objects"),
    (Pipeline.teach_plan, "name kind objects"),
    (Pipeline.teach_response, "action recording states object objects"),
    (Pipeline.compose, "name steps kind"),
    (Pipeline.bind, "gesture action states object priority"),
    (Pipeline.write, "file"),
    (Pipeline.verdicts, "action"),
    (Pipeline.select, "name take"),
    (Pipeline.trim, "name take start end"),
    (Pipeline.rename, "name new_name"),
    (Pipeline.forget, "name take"),
    (Pipeline.restore, "name"),
    (Pipeline.purge, "name take"),
    (Pipeline.undo, ""),
    (Pipeline.redo, ""),
    (Pipeline.list_edits, "undone"),
    (Pipeline.recognize, "recording objects"),
    (Pipeline.spot, "recording objects"),
    (Pipeline.perform, "action speed repeat mirror object objects keep_tempo amplitude"),
    (Pipeline.export, "path"),
    (PrimitiveNetwork, "dimensions weights layer"),
    (PrimitiveNetwork.learn, "name times positions pieces align"),
    (PrimitiveNetwork.chain, "name steps"),
    (PrimitiveNetwork.recall, "name cycles"),
    (PrimitiveNetwork.movement, "name start goal duration cycles"),
    (PrimitiveNetwork.rollout, "name start goal duration samples cycles"),
    (SharedLayer, "units ridge seed"),
    (Sandbox.recording, "pause repertoire"),
    (Sandbox.up, ""),
    (Sandbox.replay, "recording"),
    (evaluate, "labels takes"),
    (init_profile, "urdf out legs"),
]


def assert_attributes(value, names):
    attrgetter(*names.split())(value)


@pytest.mark.parametrize(
    ("function", "expected"), SIGNATURES, ids=[function.__qualname__ for function, _ in SIGNATURES]
)
def test_parameter_names(function, expected):
    names = [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self" and parameter.kind is not parameter.VAR_POSITIONAL
    ]
    assert names[: len(expected.split())] == expected.split()


def test_pipeline_accepts_the_input_options(workspace):
    options = dict.fromkeys(("topic", "layout", "axes", "unit", "person", "sensor_pose"), "")
    for recognizer in ("columns", "published"):
        pipeline = Pipeline(
            "memory", recognizer=recognizer, fps=None, mirrored=False, scene_frame="odom", **options
        )
        assert pipeline.recognize("wave").best == "wave"


def test_recognition_result_attributes(workspace, run_json):
    pipeline = Pipeline("memory")
    assert pipeline.teach("reach", "reach").interactions("reach")
    assert_attributes(pipeline.verdicts("wave")[0], "part held flaws")
    assert_attributes(pipeline.recognize("wave"), "action best confidence")
    [event] = pipeline.spot("wave")
    assert_attributes(event, "kind action start end announced confidence object")
    assert_attributes(event.place, "anchor ahead left up")
    Path("events.jsonl").write_text(json.dumps(*run_json("spot wave")))
    assert not difference(read_events(Path("events.jsonl")), [event])
    assert difference([], [event])


def test_performance_attributes(workspace):
    pipeline = Pipeline("memory")
    [motion] = pipeline.export("motions.yaml", "bow", speed=2, repeat=1, mirror=True)
    assert_attributes(motion, "joint_names times positions velocities duration commands ends")
    performance = pipeline.perform("reach", speed=4, object="ball", objects="ball.csv")
    base, objects = performance.scene(performance.ends)
    assert base.shape == objects.places["ball"].shape == (3,)


def test_init_profile_result_attributes(tmp_path):
    result = init_profile(resources.share() / "urdf/humanoid.urdf", tmp_path / "robot.yaml")
    assert_attributes(result, "limbs assumed cannot")


@pytest.mark.parametrize("layer_class", [GatedLayer, SharedLayer])
def test_primitive_result_attributes(layer_class):
    network, times = PrimitiveNetwork(dimensions=1, layer=layer_class()), np.linspace(0, 1, 50)
    network.learn("line", times, times[:, None])
    network.chain("twice", ["line", "line"])
    assert_attributes(network.recall("twice")[0], "name piece start")
    movement = network.movement("line").replan(time=0.4, goal=[2], position=[0.3], velocity=[1])
    assert_attributes(movement, "begins ends")
    assert_attributes(movement.at(time=0.5), "position velocity acceleration")
    assert_attributes(movement.rollout(samples=5), "times positions velocities accelerations")


def test_error_hierarchy():
    assert issubclass(GoalError, MotoriumError)
    assert issubclass(SilenceError, MotoriumError)
    assert GoalError("Stopped.", "STOPPED").code == "STOPPED"
