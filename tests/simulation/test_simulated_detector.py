import numpy as np

from motorium.messages import Objects
from motorium.simulation.simulated_detector import SimulatedDetector


def test_objects_of_one_class_keep_their_names_while_their_ids_change():
    positions = np.array([[0.0, 0, 0], [0.3, 0, 0]])
    truth, detector = (
        Objects(0, ("cup#2", "cup"), positions, np.full((2, 3), 0.1)),
        SimulatedDetector(),
    )
    for _ in range(100):
        for name, position in detector.sample_detections(truth).places.items():
            np.testing.assert_allclose(position, truth.places[name], atol=0.06)
