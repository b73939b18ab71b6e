"""Test reports in JUnit XML, which CI servers and `colcon test-result` read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from motorium.utils.atomic_output import write_outputs

_SUITE_NAME = "motorium"


@dataclass(frozen=True)
class CaseResult:
    """One test case. It passed unless it has a `failure`, or an `error` kept it from running."""

    name: str
    duration_s: float
    failure: str = ""
    error: str = ""


def write_junit_report(path: Path, cases: Sequence[CaseResult]) -> None:
    """Write `cases` as one test suite, replacing `path` atomically."""
    root = ElementTree.Element("testsuites")
    totals = {
        "tests": str(len(cases)),
        "failures": str(sum(bool(case.failure) for case in cases)),
        "errors": str(sum(bool(case.error) for case in cases)),
        "time": f"{sum(case.duration_s for case in cases):.3f}",
    }
    suite = ElementTree.SubElement(root, "testsuite", totals, name=_SUITE_NAME)
    for case in cases:
        attributes = {"name": _escape_unprintable(case.name), "time": f"{case.duration_s:.3f}"}
        element = ElementTree.SubElement(suite, "testcase", attributes, classname=_SUITE_NAME)
        for tag, text in (("failure", case.failure), ("error", case.error)):
            if lines := [_escape_unprintable(line) for line in text.splitlines()]:
                ElementTree.SubElement(element, tag, message=lines[0]).text = "\n".join(lines)
    ElementTree.indent(root)
    write_outputs({path: ElementTree.tostring(root, "utf-8", xml_declaration=True)})


def _escape_unprintable(text: str) -> str:
    """Escape control characters and surrogates, which XML forbids and ElementTree lets through."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
