"""The display of several people."""

from dataclasses import replace

import numpy as np

import tests.studio.browser  # noqa: F401  Skips this module without the studio extra.
from motorium.body import Joint
from motorium.messages import ActionEvent
from motorium.studio import view_state
from motorium.studio.viewport import build_group_frame
from tests.helpers.recordings import generate_skeletons, to_observations


def test_everyone_faces_the_camera_in_a_row_and_the_acting_person_stands_out(monkeypatch):
    monkeypatch.setattr(view_state.time, "monotonic", lambda: 0.0)
    state = view_state.ViewState()
    for seed in (3, 1, 2):
        frame = to_observations(generate_skeletons(seed))[0]
        state.on_observation(replace(frame, person_id=str(seed), selected=seed == 1))
    event = ActionEvent("wave", 0, 1, 1, 1, person_id="2")
    figures = build_group_frame(state.observations, event)["people"]
    assert [figure["name"] for figure in figures] == ["1", "2", "3"]
    assert len({figure["color"] for figure in figures}) == 3
    shoulders = [
        [f["points"][j] for j in (Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER)] for f in figures
    ]
    assert (np.diff(np.reshape(shoulders, (-1, 3))[:, 1]) > 0.25).all()
