"""A profile as commented YAML, with one line for each entry."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

_COMMENTS = {
    "urdf": "",
    "root": "The link that stands still, and its pose with x forward, z up and the floor at zero.",
    "limbs": "The joints that follow a person, and their limits in rad/s and rad/s^2.",
    "controllers": "Each listens on NAME/joint_trajectory. Match your own controllers' names and"
    " joints, or\ndelete this key for one controller of the limbs' joints on joint_trajectory.",
    "ranges": "In rad, for joints that the URDF gives none.",
    "landmarks": "What stands for each joint of a person: a link's origin, or a point on a link.",
    "home": "The resting pose in rad.",
    "meshes": "The URDF's collision meshes are not used.",
    "capsules": "For the collision check, in metres on each link. Compare them with your robot.",
    "allowed_contacts": "Links that are not checked against each other.",
}


def format_profile(
    document: Mapping[str, Any],
    capsule_names: Sequence[str],
    assumptions: Sequence[str],
    cannot: Sequence[str],
) -> str:
    """The text of `document`, under a heading that holds the report."""
    lines = ["# Written by `motorium robot init`. docs/robots.md describes each key."]
    for heading, sentences in build_report_sections(assumptions, cannot).items():
        lines.append(f"# {heading}:")
        for sentence in sentences:
            lines += textwrap.wrap(
                _plain(sentence), 100, initial_indent="# - ", subsequent_indent="#   "
            )
    for key, comment in _COMMENTS.items():
        if (value := document.get(key)) in (None, [], {}):
            continue
        lines += ["", *(f"# {line}" for line in comment.splitlines())]
        if isinstance(value, list):
            notes = [f"  # {_plain(name)}" for name in capsule_names] * (key == "capsules")
            rows = zip(value, notes or [""] * len(value), strict=True)
            lines += [f"{key}:", *(f"  - {_flow(row)}{note}" for row, note in rows)]
        elif isinstance(value, dict) and key != "root":
            lines += [f"{key}:", *(f"  {_flow({name: row})[1:-1]}" for name, row in value.items())]
        else:
            lines.append(_flow({key: value})[1:-1])
    return "\n".join(lines) + "\n"


def build_report_sections(
    assumptions: Sequence[str], cannot: Sequence[str]
) -> dict[str, Sequence[str]]:
    """The sentences of a report under their headings, of which none is empty."""
    headed = {"Assumed": assumptions, "Out of its reach": cannot}
    return {heading: sentences for heading, sentences in headed.items() if sentences}


def _flow(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=1 << 20).strip()


def _plain(text: str) -> str:
    """A name from the URDF must not end the comment that it stands in."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
