"""The status text and progress that the person's and the robot's views display."""

from dataclasses import dataclass

from motorium.memory.plan_expansion import is_demonstrable
from motorium.messages import ErrorCode, SeparationState
from motorium.rendering.scene_overlay import format_separation_state
from motorium.studio.session import StudioSession
from motorium.studio.view_state import StatusCaption

_MAX_CONFIDENCE_BAR_COUNT = 8  # More would be unreadable from a distance.


@dataclass(frozen=True)
class PlanProgress:
    """The `steps` of the routine or task `name`, of which the first `completed_count` are done."""

    name: str
    steps: tuple[str, ...]
    completed_count: int


def build_person_caption(session: StudioSession) -> StatusCaption:
    """Describe the replayed take, the last event or the tracking state."""
    if clip := session.comparison_clip:
        return StatusCaption("Event replay, deciding limbs in white", clip.title, "", "replay")
    if session.replay_clip:
        return StatusCaption("Stored take", session.replay_clip.title, severity="replay")
    person_count = len(session.view_state.observations)
    if event := session.view_state.event.value:
        overline = f"{event.kind.capitalize()} detected ({event.confidence:.0%})"
        if event.person_id and person_count > 1:
            overline += f", person {event.person_id}"
        return StatusCaption(overline, f"{event.action} {event.object}".strip(), severity="success")
    if observation := session.view_state.observation.value:
        if person_count < 2:
            return StatusCaption("Person", "Tracking")
        detail = f"Teaching and following use person {observation.person_id}".strip()
        return StatusCaption(f"{person_count} people", "Tracking", detail)
    graph = session.graph_source
    severity = "warning" if graph and graph.teaching_session.needs_person else "neutral"
    if zone := graph and graph.parameters.get("zone"):
        return StatusCaption("Person", "Nobody in the zone", f"Corners in m: {zone}", severity)
    return StatusCaption("Person", "No person tracked", "", severity)


def build_robot_caption(session: StudioSession) -> StatusCaption:
    """Describe the robot's motion, or the reason why it is idle."""
    status, graph = session.view_state.status.value, session.graph_source
    if motion := session.view_state.active_motion:
        return _build_motion_caption("Performing", motion.action, session.view_state.separation)
    if preview := session.preview_clip:
        detail = f"{preview.duration_s:.1f} s. No commands are sent. {preview.note}".strip()
        return StatusCaption("Preview", preview.title, detail, "preview")
    if not graph:
        return StatusCaption("Robot", "Previews only")
    if not graph.is_connected:
        return StatusCaption("Robot", "Not connected", severity="warning")
    if graph.is_stopped:
        return StatusCaption("Robot", "Stopped", "Press Enable to allow motion.", "error")
    if status and status.error_code is ErrorCode.OK:
        return StatusCaption("Succeeded", status.action, str(status.tempo), "success")
    if status:
        return StatusCaption("Aborted", status.action, status.message, "warning")
    if graph.parameters.get("follow"):
        return _build_motion_caption("Robot", "Following", session.view_state.separation)
    return StatusCaption("Robot", "Imitating" if graph.parameters.get("imitate") else "Ready")


def get_robot_progress(session: StudioSession) -> float:
    """Return the completed fraction of the active motion or the preview, or 0."""
    if motion := session.view_state.active_motion:
        return motion.progress
    preview = session.preview_clip
    return preview.elapsed_s / preview.duration_s if preview else 0.0


def get_observed_plans(session: StudioSession) -> list[PlanProgress]:
    """Return the task and the routine that the person is demonstrating."""
    return [
        PlanProgress(plan.name, (*plan.seen, *plan.remaining), len(plan.seen))
        for plan in session.view_state.expectations
    ]


def get_active_plans(session: StudioSession) -> list[PlanProgress]:
    """Return the routine or task that the robot is executing, if any."""
    motion = session.view_state.active_motion
    if motion and motion.steps:
        return [PlanProgress(motion.action, motion.steps, motion.step)]
    return []


def select_top_actions(session: StudioSession) -> list[str]:
    """Return the most confident actions, in the order in which they were taught."""
    memory, confidences = session.memory, session.view_state.confidences
    names = [name for name in memory.actions if is_demonstrable(memory, name)]
    ranked_names = sorted(names, key=lambda name: -confidences.get(name, 0.0))
    return sorted(ranked_names[:_MAX_CONFIDENCE_BAR_COUNT], key=names.index)


def _build_motion_caption(
    overline: str, headline: str, separation: SeparationState
) -> StatusCaption:
    """Return a moving robot's caption. A reduced speed scale replaces `overline`."""
    if separation.speed_scale < 1:
        return StatusCaption(format_separation_state(separation), headline, severity="warning")
    return StatusCaption(overline, headline, severity="active")
