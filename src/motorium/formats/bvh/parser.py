"""Streaming parser for BVH text: a hierarchy of bones, then one row of channel values per frame."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, islice

import numpy as np

from motorium.errors import RecordingError
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_FRAME_RATE_HZ, MAX_JOINT_COUNT, MAX_TREE_DEPTH

_MAX_HEADER_LINE_COUNT = 20 * MAX_JOINT_COUNT  # Ends the search in a file that is not BVH.
_MAX_FRAME_PERIOD_S = 1.0  # A longer one is not motion capture.
_BLOCK_FRAME_COUNT = 2048  # Vectorizes the parsing while it bounds memory.
_CHANNEL_NAME = re.compile(r"[xyz](position|rotation|scale)")
_STATEMENT = re.compile(
    r"[{}]|(?:^|(?<=[{}]))\s*(root|joint|end\s*site|offset|channels|frame\s*time)\b\s*:?([^{}]*)",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Bone:
    """A node of the BVH hierarchy.

    Attributes:
        channels: The column of each channel, such as `zrotation`, in file order.
        end_site: Its End Site child, if it has one.
    """

    name: str
    parent: "Bone | None"
    offset: FloatArray = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)
    end_site: "Bone | None" = None

    @property
    def chain_from_root(self) -> list["Bone"]:
        """The bones from the root to this one, inclusive."""
        return [*self.parent.chain_from_root, self] if self.parent else [self]


class BvhParser:
    """Parses the header on construction, and the frames on demand.

    Attributes:
        bones: Parents before their children, without end sites.
        frame_period_s: The header's Frame Time.

    Raises:
        RecordingError: The text is malformed.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self.bones: list[Bone] = []
        self.frame_period_s = 0.0
        self._channel_count = self._line_number = 0
        self._lines = enumerate(lines, start=1)
        self._stack: list[Bone] = []
        for line_number, line in islice(self._lines, _MAX_HEADER_LINE_COUNT):
            self._line_number = line_number
            for statement in _STATEMENT.finditer(line):
                keyword = "".join((statement[1] or statement[0]).lower().split())
                self._parse_statement(keyword, (statement[2] or "").strip())
            if self.frame_period_s:
                return
        missing_keyword = "Frame Time" if self.bones else "ROOT"
        raise RecordingError(f"Not a complete BVH file in UTF-8: {missing_keyword} is missing.")

    def iter_frame_blocks(self, columns: Sequence[int]) -> Iterator[FloatArray]:
        """Yield the values of `columns` in blocks of shape (len(columns), frame_count)."""
        columns = [*columns, self._channel_count - 1]  # The last column detects a truncated row.
        rows = ((line, line_number) for line_number, line in self._lines if not line.isspace())
        for block in batched(rows, _BLOCK_FRAME_COUNT):
            self._parse_row(*block[0])  # `loadtxt` would not notice surplus columns.
            lines = [line for line, _ in block]
            try:
                table = np.loadtxt(lines, usecols=columns, ndmin=2, comments=None)
            except ValueError:  # The slow path accepts decimal commas, and locates errors.
                table = np.array([self._parse_row(*row) for row in block])[:, columns]
            yield np.ascontiguousarray(table.T[:-1])

    def _parse_statement(self, keyword: str, arguments: str) -> None:
        if keyword in ("root", "joint", "endsite"):
            self._push_bone(keyword, arguments)
        elif keyword == "frametime":
            if self._stack or not self._channel_count:
                raise self._build_error("The hierarchy lacks a closing brace, or has no channels.")
            [self.frame_period_s] = self._parse_numbers(arguments, 1)
            if not 1 / MAX_FRAME_RATE_HZ <= self.frame_period_s <= _MAX_FRAME_PERIOD_S:
                raise self._build_error(
                    f"Frame Time must be {1 / MAX_FRAME_RATE_HZ:g} to {_MAX_FRAME_PERIOD_S:g} s,"
                    f" got {self.frame_period_s:g}."
                )
        elif not self._stack:
            if self.bones:  # Text above the hierarchy is a title.
                raise self._build_error(f"{keyword!r} is outside any joint.")
        elif keyword == "}":
            self._stack.pop()
        elif keyword == "offset":
            self._stack[-1].offset = np.array(self._parse_numbers(arguments, 3))
        elif keyword == "channels":
            count, *names = arguments.lower().split() or [""]
            if count != str(len(set(names))) or not all(map(_CHANNEL_NAME.fullmatch, names)):
                raise self._build_error(f"Invalid channel count or names: {arguments[:80]!r}.")
            self._stack[-1].channels = {n: i for i, n in enumerate(names, self._channel_count)}
            self._channel_count += len(names)

    def _push_bone(self, keyword: str, name: str) -> None:
        if len(self.bones) >= MAX_JOINT_COUNT or len(self._stack) >= MAX_TREE_DEPTH:
            raise self._build_error(
                f"The hierarchy exceeds {MAX_JOINT_COUNT} joints or {MAX_TREE_DEPTH} levels."
            )
        if keyword == "root" or self.bones:
            bone = Bone(name, self._stack[-1] if self._stack else None)
            self._stack.append(bone)
            if keyword == "endsite" and bone.parent:
                bone.parent.end_site = bone
            else:
                self.bones.append(bone)

    def _parse_row(self, line: str, line_number: int) -> list[float]:
        return self._parse_numbers(line, self._channel_count, line_number)

    def _parse_numbers(self, text: str, count: int, line_number: int = 0) -> list[float]:
        tokens = text.replace(",", ".").split()
        if len(tokens) != count:
            raise self._build_error(f"Expected {count} numbers, got {len(tokens)}.", line_number)
        numbers = []
        for token in tokens:
            try:
                numbers.append(float(token))
            except ValueError:
                raise self._build_error(f"{token[:40]!r} is not a number.", line_number) from None
        return numbers

    def _build_error(self, message: str, line_number: int = 0) -> RecordingError:
        return RecordingError(message, line_number=line_number or self._line_number)
