from dataclasses import replace

import numpy as np
import pytest

from motorium.demo.kitchen import KITCHEN
from motorium.messages import Objects
from motorium.scene.noise_filter import NoiseFilter
from motorium.scene.planning_scene import PlanningScene
from motorium.simulation.simulated_detector import (
    DETECTOR_PERIOD_S,
    IDEAL_DETECTOR,
    DetectorConfig,
    SimulatedDetector,
)

UPRIGHT_KITCHEN = replace(KITCHEN, rotations=np.tile(np.eye(3), (len(KITCHEN.names), 1, 1)))


def compute_errors(config, offsets):
    """Return the largest position error in each period, with the kitchen moved by its offset."""
    detector, scene, errors = SimulatedDetector(config), PlanningScene(), []
    for index, offset in enumerate(offsets):
        now, truth = index * DETECTOR_PERIOD_S, UPRIGHT_KITCHEN.transform(np.eye(3), offset)
        scene.update_objects(detector.sample_detections(truth), now)
        estimates = scene.advance_to(now).places
        errors.append(max(np.abs(estimates[n] - truth.places[n]).max() for n in estimates))
    return np.array(errors)


@pytest.mark.parametrize("noise_m", [0.003, 0.01, 0.025])
def test_resting_objects_and_furniture_do_not_jitter(noise_m):
    errors = compute_errors(DetectorConfig(noise_m), np.zeros((400, 3)))
    assert errors[60:].max() < 0.6 * noise_m


@pytest.mark.parametrize("displacement_m", [0.03, 0.05, 0.5])
def test_displacement_is_followed_within_two_seconds(displacement_m):
    offsets = np.repeat([[0, 0, 0], [displacement_m, 0, 0]], 80, axis=0)
    assert compute_errors(DetectorConfig(), offsets)[120:].max() < 0.01


def test_one_false_detection_is_ignored():
    detector, noise_filter = SimulatedDetector(DetectorConfig(0.01, 0.0)), NoiseFilter()
    for _ in range(40):
        noise_filter.filter_objects(detector.sample_detections(UPRIGHT_KITCHEN), 0.0)
    estimate = noise_filter.filter_objects(UPRIGHT_KITCHEN.transform(np.eye(3), 0.3), 0.0)
    np.testing.assert_allclose(estimate.positions, KITCHEN.positions, atol=0.006)
    np.testing.assert_allclose(estimate.rotations, UPRIGHT_KITCHEN.rotations, atol=0.02)


def test_exact_detector_is_followed_at_once():
    offsets = np.repeat([[0, 0, 0], [0.01, 0, 0]], 40, axis=0)
    assert compute_errors(IDEAL_DETECTOR, offsets).max() < 1e-9


def test_occluded_object_outlasts_the_others_but_expires():
    scene = PlanningScene(lambda position: np.allclose(position, KITCHEN.places["cup"]))
    scene.update_objects(KITCHEN, 0.0)
    assert scene.get_objects(20.0).names == ("table", "tray")
    assert scene.advance_to(5.0).names == ("table", "tray", "cup")


def test_simulated_detector_has_the_configured_faults():
    detector, delays, offsets = SimulatedDetector(), [], []
    for now in np.arange(2000) / 100:
        for report in detector.process_objects(replace(KITCHEN, stamp=now)):
            delays.append(now - report.stamp)
            offsets += [report.places[name] - KITCHEN.places[name] for name in report.names]
    np.testing.assert_allclose(delays, 0.1)
    assert len(offsets) / len(delays) / len(KITCHEN.names) == pytest.approx(0.9, abs=0.02)
    assert np.std(offsets) == pytest.approx(0.01, rel=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_released_object_stays_where_the_hand_left_it_although_its_box_has_turned(seed):
    position = np.array([[0.5, 0.0, 0.9]])
    released = Objects(0, ("cup",), position, np.array([[0.08, 0.08, 0.14]]))
    truth = replace(released, sizes=np.array([[0.113, 0.113, 0.14]]))
    detector, scene = SimulatedDetector(DetectorConfig(seed=seed)), PlanningScene()
    scene.add_released_object(released, 0.0)
    for now in DETECTOR_PERIOD_S * np.arange(1, 5):
        scene.update_objects(detector.sample_detections(truth), now)
        assert np.linalg.norm(scene.advance_to(now).positions - position) < 0.015
    np.testing.assert_allclose(scene.get_objects(now).sizes, truth.sizes)
