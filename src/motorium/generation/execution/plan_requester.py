"""Requests to the planner, for pending and for tentative commands."""

from dataclasses import replace

from motorium.generation.execution.execution_context import ExecutionContext
from motorium.generation.messages import PlanRequest
from motorium.generation.planning.plan_cache import PlanCache
from motorium.messages import MotionSpec

_MAX_BATCH_DURATION_S = 10.0  # Of the repeats in one plan, which bounds the planning time.


class PlanRequester:
    """Creates requests that start where the robot will rest, and keeps the results in `cache`."""

    def __init__(self, context: ExecutionContext) -> None:
        self._context = context
        self._tentative_request: PlanRequest | None = None
        self.cache = PlanCache()

    def is_awaiting_plan(self, request: PlanRequest) -> bool:
        """Return whether the result for `request` is still needed."""
        pending = self._context.pending
        if request is self._tentative_request:
            return pending is None
        return pending is not None and pending.plan_request is request and not pending.plan

    def create_request(self, command: MotionSpec, completed_repeats: int) -> PlanRequest:
        """Create a request for as many of the remaining repeats as fit in one plan."""
        request, scene, scale = command.request, self._context.scene, self._context.velocity_scale
        duration_s = command.duration / min(request.speed, 1) / scale
        batch_size = max(int(_MAX_BATCH_DURATION_S / duration_s), 1)
        request = replace(request, repeat=min(batch_size, request.repeat - completed_repeats))
        batch, start = replace(command, request=request), self._context.get_start_positions()
        return PlanRequest(batch, start, scale, scene.obstacles, scene.odometry.pose)

    def preplan_command(self, command: MotionSpec) -> list[PlanRequest]:
        """Request the plan for a tentative command, unless it is cached."""
        if not command.actions:
            return []
        self._tentative_request = request = self.create_request(command, 0)
        return [] if self.cache.find_plan(request) else [request]

    def repeat_preplanning(self) -> list[PlanRequest]:
        """Request the tentative command's plan again, because its start pose has changed."""
        tentative = self._tentative_request
        return self.preplan_command(tentative.motion_spec) if tentative else []

    def end_preplanning(self, command: MotionSpec) -> None:
        """Discard the tentative request if the admitted `command` confirms it."""
        tentative = self._tentative_request
        if tentative and tentative.motion_spec.request == command.request:
            self._tentative_request = None
