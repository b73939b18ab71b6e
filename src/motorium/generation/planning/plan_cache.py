"""A cache of validated trajectories, matched by request and start pose within a tolerance."""

from collections import deque

import numpy as np

from motorium.generation.messages import PlanRequest
from motorium.generation.planning.plan import Plan

POSE_MATCH_TOLERANCE = 5e-4  # rad, and m for the base: encoder noise, and within the clearance.

_MAX_PLAN_COUNT = 64  # A plan takes 32 kB per second of motion.


class PlanCache:
    """The latest plans of taught actions. A plan for an object is never needed twice."""

    def __init__(self) -> None:
        self._plans: deque[tuple[object, PlanRequest, Plan]] = deque(maxlen=_MAX_PLAN_COUNT)

    def store_plan(self, request: PlanRequest, plan: Plan) -> None:
        """Store `plan` if every action of `request` has a cache key."""
        if all(action.cache_key for action in request.motion_spec.actions):
            self._plans.appendleft((_compute_key(request), request, plan))

    def find_plan(
        self, request: PlanRequest, tolerance: float = POSE_MATCH_TOLERANCE
    ) -> Plan | None:
        """Return the latest plan for an equal request that starts within `tolerance` rad."""
        key = _compute_key(request)
        for cached_key, cached, plan in self._plans:
            if cached_key != key:
                continue
            joint_error = np.abs(cached.start_positions - request.start_positions).max()
            base_error = np.abs(cached.base_pose - request.base_pose).max()
            base_matches = not request.obstacles or base_error <= POSE_MATCH_TOLERANCE
            if joint_error <= tolerance and base_matches:
                return plan
        return None


def _compute_key(request: PlanRequest) -> object:
    action_keys = [action.cache_key for action in request.motion_spec.actions]
    return action_keys, request.motion_spec.request, request.velocity_scale, request.obstacles
