import numpy as np

from motorium.messages import Objects
from motorium.scene import ObjectBuffer
from motorium.scene.instance_tracker import Detection, InstanceTracker
from motorium.scene.object_buffer import MIN_IDENTITY_OVERLAP

CUP_SIZE_M = np.array([0.08, 0.08, 0.14])


def build_cup(marker_id, x):
    position = np.array([x, 0.0, 0.0])
    return Detection("cup", position, CUP_SIZE_M, "", ("", marker_id), MIN_IDENTITY_OVERLAP)


def test_tracked_object_keeps_its_name_under_new_ids_and_after_an_occlusion():
    tracker = InstanceTracker()
    x_values = [0, 0.01, 0, 0.08, 0.18, 0.9]
    names = {tracker.assign_names([build_cup(*pair)]) for pair in enumerate(x_values)}
    assert names == {("cup",)}


def test_objects_of_separate_publishers_stay_separate():
    tracker, names = InstanceTracker(), {}
    for marker_id in [0] * 5 + [1, 0] * 5:
        [names[marker_id]] = tracker.assign_names([build_cup(marker_id, 0.3 * marker_id)])
    assert len(set(names.values())) == 2


def test_furniture_survives_a_source_that_restarts_its_numbering():
    buffer, positions = ObjectBuffer(), np.array([[1.0, 0, 0], [3, 0, 0]])
    buffer.update_objects(Objects(0, ("chair", "chair#2"), positions, np.ones((2, 3))), 0)
    buffer.update_objects(Objects(1, ("chair",), positions[1:], np.ones((1, 3))), 1)
    assert sorted(buffer.get_objects(1).positions[:, 0]) == [1, 3]


def build_furniture(class_name, position, size):
    return Detection(class_name, np.array(position), np.array(size), min_overlap=0.01)


def test_new_instance_takes_no_name_from_before_a_respawn():
    first, second, third = (build_furniture("chair", [x, 0, 0], [1, 1, 1]) for x in (1, 3, 5))
    tracker, respawned = InstanceTracker(), InstanceTracker()
    tracker.assign_names([first, second])
    respawned.restore_snapshot(tracker.create_snapshot())
    assert respawned.assign_names([third, second]) == ("chair#3", "chair#2")


def test_furniture_that_is_thinner_than_the_noise_stays_one_instance():
    tracker = InstanceTracker()
    trays = [build_furniture("tray", [0, 0, z], [0.3, 0.3, 0.01]) for z in (0.85, 0.87, 0.84)]
    assert {tracker.assign_names([tray]) for tray in trays} == {("tray",)}
