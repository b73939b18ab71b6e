"""The quality of a take, formatted for the page."""

from dataclasses import dataclass, replace
from typing import Any

from motorium.application.teaching import TeachResult
from motorium.memory import Memory, Take
from motorium.pipeline import Pipeline
from motorium.recognition import TakeQualityReport


@dataclass(frozen=True)
class TakeStatus:
    """A short `label` to read from a distance, the reason for it, and a class of studio.css."""

    label: str
    message: str
    severity: str


def decode_take_status(verdict: Any) -> TakeStatus:
    """Convert a TakeVerdict message of the `teach` action."""
    if not verdict.kept:
        return TakeStatus("Rejected", verdict.message, "error")
    return _create_status(verdict.message, bool(verdict.flaws))


def describe_new_take(result: TeachResult) -> TakeStatus:
    """Return the status of the only take in `result`, including any warnings. This is slow."""
    [(name, [number])] = result.take_numbers.items()
    take = result.memory.get_take(name, number)
    if result.warnings:
        return _create_status(" ".join(result.warnings).removesuffix("."), has_issues=True)
    status = _describe_take(result.memory, take, result.quality_reports.get((name, take)))
    return replace(status, message=". ".join([status.message, *result.notes]).removesuffix("."))


def compute_take_statuses(pipeline: Pipeline, name: str) -> list[TakeStatus]:
    """Return the status of each stored take of `name`, if it has any. This is slow."""
    memory = pipeline.memory
    takes = memory.takes_by_name.get(name, ())
    reports = pipeline.verdicts(name) if name in memory.actions else [None] * len(takes)
    return [_describe_take(memory, *pair) for pair in zip(takes, reports, strict=False)]


def _describe_take(memory: Memory, take: Take, report: TakeQualityReport | None) -> TakeStatus:
    if error := memory.get_take_error(take):
        return TakeStatus("Damaged", error, "error")
    if report:
        prefix = f"{report.repetition_count} repetitions, " * (report.repetition_count > 1)
        return _create_status(f"{prefix}{report}", bool(report.flaws))
    if take.joint_names:
        return _create_status("the robot's joints", has_issues=False)
    message = str(memory.get_interaction(take)) if take.objects_file else "counter-example"
    return _create_status(message, has_issues=False)


def _create_status(message: str, has_issues: bool) -> TakeStatus:
    label, severity = ("Warning", "warning") if has_issues else ("Good", "success")
    return TakeStatus(label, message, severity)
