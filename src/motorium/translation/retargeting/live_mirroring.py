"""The translation stage's part of live mirroring."""

import math
from dataclasses import replace

from motorium.body import mirror_points
from motorium.body.guessed_limbs import LegSupportMonitor
from motorium.messages import JointTarget, Observation
from motorium.robot.model import Robot
from motorium.translation.retargeting.hand_closure import HandClosureDetector
from motorium.translation.retargeting.online_contacts import OnlineContacts
from motorium.translation.retargeting.online_retargeter import OnlineRetargeter
from motorium.translation.retargeting.single_arm import LiveSideSelector
from motorium.utils.staleness import LagEstimator

_MAX_LAG_S = 0.5  # A tracker at 5 Hz may drop a frame.
_MIN_TARGET_PERIOD_S = 0.025  # Each target costs a pass through the safety gate.


class MirroringTargetGenerator:
    """Converts observations to rate-limited joint targets. `mirror` swaps left and right."""

    def __init__(self, robot: Robot, mirror: bool) -> None:
        self._retargeter = OnlineRetargeter(robot, mirror)
        self._side_selector = LiveSideSelector(robot, mirror)
        self._closure_detector, self._mirror = HandClosureDetector(robot), mirror
        self._contacts, self._leg_monitor = OnlineContacts(robot), LegSupportMonitor()
        self._lag_estimator = LagEstimator(_MAX_LAG_S)
        self._last_target_time = -math.inf
        self._is_restart_pending = True

    def update(self, observation: Observation, now: float) -> JointTarget | None:
        """Return the target for a frame received at `now`; None if stale, empty or rate-limited."""
        observation = self._side_selector.update(observation)
        self._is_restart_pending |= observation.restart
        if observation.restart:
            self._leg_monitor = LegSupportMonitor()
            self._contacts.reset()
        if observation.position:  # A hip-centred skeleton has none.
            points = self._leg_monitor.filter_points(observation.points)
            observation = replace(observation, points=points)
        state = self._retargeter.update(observation)
        points = mirror_points(observation.points) if self._mirror else observation.points
        self._closure_detector.update(points, observation.stamp)
        is_stale = self._lag_estimator.update_staleness(observation.stamp, now)
        if is_stale or not state or now - self._last_target_time < _MIN_TARGET_PERIOD_S:
            return None
        state = self._contacts.update(state, points)
        grips = tuple(self._closure_detector.grips.values())
        target = JointTarget(state.joint_names, state.positions, self._is_restart_pending, grips)
        self._last_target_time, self._is_restart_pending = now, False
        return target
