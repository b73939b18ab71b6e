"""The main view: viewports, captions and confidences, sized to be read from a distance."""

from functools import partial
from typing import Any

from nicegui import ui

from motorium.studio import status_text, viewport
from motorium.studio.recording_source import RecordingSource
from motorium.studio.session import StudioSession
from motorium.studio.status_text import PlanProgress
from motorium.studio.take_status import TakeStatus
from motorium.studio.teaching_session import TeachingSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.view_state import StatusCaption
from motorium.studio.widgets import add_container, add_icon_button, add_label

_FRAME_PERIOD_S = 1 / 30  # A typical tracker's rate.
_MAX_VISIBLE_STEP_COUNT = 4  # As many as fit at a size that is readable from a distance.
_MAX_VISIBLE_STATUS_COUNT = 3  # Likewise.
_ICONS_BY_SEVERITY = {"success": "check_circle", "warning": "error", "error": "cancel"}


def build_main_view(session: StudioSession, binder: UiBinder) -> viewport.Viewport:
    """Add the person's and the robot's views above the confidences. Return the robot's viewport."""
    add_bound = binder.add_dynamic_container
    meshes = session.robot_meshes
    with add_container("view"):
        person_viewport = viewport.Viewport(viewport.PERSON_HEIGHT_M)
        add_bound("caption person", lambda: status_text.build_person_caption(session), _add_caption)
        with add_container("footer"):
            add_bound("plans", lambda: status_text.get_observed_plans(session), _add_plans)
            if session.recording_source:
                _add_playback_controls(session.recording_source, binder)
    with add_container("view"):
        robot_viewport = viewport.Viewport(meshes.height_m, viewport.SHAPES_ROUTE)
        add_bound("caption robot", lambda: status_text.build_robot_caption(session), _add_caption)
        with add_container("footer"):
            add_bound("plans", lambda: status_text.get_active_plans(session), _add_plans)
        binder.add_meter(lambda: status_text.get_robot_progress(session))
        if session.graph_source:
            _add_teaching_overlay(session.graph_source.teaching_session, binder)
    _add_confidence_bars(session, binder)

    def send_frames() -> None:
        session.advance()
        person_viewport.send_frame(_build_person_frame(session))
        preview = session.preview_clip
        preview_state = preview.current_frame if preview else None
        robot_state, view_state = session.robot_state, session.view_state
        people = viewport.serialize_people(view_state.people.value, view_state.separation)
        robot_frame = viewport.build_robot_frame(meshes, robot_state, preview_state, people)
        limits = viewport.serialize_limits(session.robot, robot_state.base_pose)
        robot_viewport.send_frame(robot_frame | {"limits": limits})

    ui.timer(_FRAME_PERIOD_S, send_frames)
    return robot_viewport


def _build_person_frame(session: StudioSession) -> dict[str, Any]:
    if session.comparison_clip:
        return session.comparison_clip.current_frame
    if session.replay_clip:
        return viewport.build_person_frame(session.replay_clip.current_frame, is_replay=True)
    view_state = session.view_state
    observations = view_state.observations
    if len(observations) > 1 and not observations[0].objects.names:
        return viewport.build_group_frame(observations, view_state.event.value)
    return viewport.build_person_frame(view_state.observation.value, is_replay=False)


def _add_caption(caption: StatusCaption) -> None:
    add_label(caption.overline, "overline")
    _add_headline(caption.headline, caption.severity)
    add_label(caption.detail, "detail")


def _add_headline(text: str, severity: str) -> None:
    """Add a headline whose font size decreases with its length."""
    add_label(text, f"headline {severity}").style(f"--character-count: {len(text)}")


def _add_plans(plans: list[PlanProgress]) -> None:
    for plan in plans:
        step_count, current_index = len(plan.steps), plan.completed_count
        first_index = max(min(current_index - 1, step_count - _MAX_VISIBLE_STEP_COUNT), 0)
        add_label(f"{plan.name}: step {current_index + 1} of {step_count}", "plan")
        with add_container("steps"):
            for index in range(first_index, min(first_index + _MAX_VISIBLE_STEP_COUNT, step_count)):
                css_class = "completed" if index < current_index else ""
                add_label(plan.steps[index], "current" if index == current_index else css_class)


def _add_playback_controls(source: RecordingSource, binder: UiBinder) -> None:
    def toggle_playback() -> None:
        source.is_playing = not source.is_playing

    with add_container("flex-row playback"):
        button = add_icon_button("pause", "Play or pause", toggle_playback)
        slider = ui.slider(min=0, max=source.duration_s, step=0.01, value=0)
        slider.on("update:model-value", lambda event: source.seek(float(event.args)), throttle=0.05)
        time_label = add_label("")
    binder.bind_value(lambda: "pause" if source.is_playing else "play_arrow", button.set_icon)
    binder.bind_value(lambda: round(source.position_s, 2), slider.set_value)
    binder.bind_value(lambda: f"{source.position_s:.1f} s", time_label.set_text)


def _add_teaching_overlay(teaching: TeachingSession, binder: UiBinder) -> None:
    """Add the countdown and take statuses. They cover the robot, so the person stays visible."""

    def add_prompt(prompt: StatusCaption | None) -> None:
        if prompt:
            _add_headline(prompt.overline, "")
            add_label(prompt.headline, f"instruction {prompt.severity}")
            add_label(prompt.detail, "take")

    def add_statuses(statuses: list[TakeStatus]) -> None:
        if statuses:
            with add_container("flex-row"):
                for status in statuses[-_MAX_VISIBLE_STATUS_COUNT:]:
                    ui.icon(_ICONS_BY_SEVERITY[status.severity]).classes(status.severity)
                add_label(statuses[-1].label, statuses[-1].severity)
            first_sentence = statuses[-1].message.partition(". ")[0]  # The Teach tab has the rest.
            add_label(first_sentence, statuses[-1].severity)

    with add_container("teaching") as overlay:
        binder.add_dynamic_container("prompt", lambda: teaching.prompt, add_prompt)
        binder.add_meter(lambda: teaching.progress)
        binder.add_dynamic_container("take-summary", lambda: teaching.take_statuses, add_statuses)
    binder.bind_value(lambda: bool(teaching.prompt), overlay.set_visibility)


def _add_confidence_bars(session: StudioSession, binder: UiBinder) -> None:
    def add_bars(names: list[str], bar_binder: UiBinder) -> None:
        for name in names:
            _add_confidence_bar(session, name, bar_binder)
        if not names:
            add_label("Each taught action gets a confidence bar here.", "hint")

    get_names = partial(status_text.select_top_actions, session)
    binder.add_bound_container("confidences", get_names, add_bars)


def _add_confidence_bar(session: StudioSession, name: str, binder: UiBinder) -> None:
    def get_confidence() -> float:
        return session.view_state.confidences.get(name, 0.0)

    with add_container("confidence"):
        add_label(name)
        binder.bind_value(lambda: f"{get_confidence():.0%}", add_label("", "percentage").set_text)
        binder.add_meter(get_confidence)
