"""The report of what the robot's limits did to the timing of a gesture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TempoReport:
    """The effect of the speed and acceleration limits, without the approach to the first pose.

    Its string is a sentence for the user, or empty if the effect is negligible.

    Attributes:
        requested_duration: Seconds, at the requested speed.
        added_duration: Seconds by which the limits slowed the motion.
        limiting_joint: The joint that forced most of the change. Empty if that is negligible.
        amplitude: The fraction of that joint's travel that `keep_tempo` has left.
    """

    requested_duration: float = 0.0
    added_duration: float = 0.0
    limiting_joint: str = ""
    amplitude: float = 1.0

    def __str__(self) -> str:
        if not self.limiting_joint:
            return ""
        if self.amplitude < 1:
            return f"To keep the tempo, {self.limiting_joint} moves {self.amplitude:.0%} as far."
        requested_s, added_s = self.requested_duration, self.added_duration
        return (
            f"Slowed by {added_s / requested_s:.0%}, from {requested_s:.2f} to"
            f" {requested_s + added_s:.2f} s, mostly by the limits of {self.limiting_joint}."
        )

    def merge(self, other: "TempoReport") -> "TempoReport":
        """Return the report of both motions in sequence, with the joint of the more changed one."""
        worst = max(self, other, key=lambda r: (-r.amplitude, bool(str(r)), r.added_duration))
        return TempoReport(
            self.requested_duration + other.requested_duration,
            self.added_duration + other.added_duration,
            worst.limiting_joint,
            worst.amplitude,
        )


UNCHANGED_TEMPO = TempoReport()
