"""The time column of a CSV table: its accepted names and its unit."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from motorium.errors import RecordingError
from motorium.formats.csv_reader import CsvRow

_PREFIXES_BY_TICK_RATE = {1e3: ("m", "milli"), 1e6: ("u", "µ", "μ", "micro"), 1e9: ("n", "nano")}
_TICK_RATES_BY_SUFFIX = {"": 1.0} | {
    f"_{prefix}{unit}": tick_rate
    for tick_rate, prefixes in _PREFIXES_BY_TICK_RATE.items()
    for prefix in prefixes
    for unit in ("s", "sec", "seconds")
}
# The accepted column names in order of priority, each with its ticks per second.
TIME_COLUMN_TICK_RATES = {
    f"{name}{suffix}": tick_rate
    for name in ("time", "timestamp", "time_stamp", "stamp", "t")
    for suffix, tick_rate in _TICK_RATES_BY_SUFFIX.items()
}
_MIN_UNIX_TIME_S = 1e9  # The year 2001.
_MAX_UNIX_TIME_S = 4e9  # The year 2096.


@dataclass
class TimeColumn:
    """Parses the times of successive rows.

    If `ticks_per_second` is None, the first numeric time sets it: the unit is seconds, unless that
    value is a plausible Unix time in a finer unit, which is too large for a count of seconds.
    """

    column_index: int
    ticks_per_second: float | None = None

    @classmethod
    def from_header(cls, header: list[str]) -> Self | None:
        """Return the column of the first name of `TIME_COLUMN_TICK_RATES` in `header`, if any."""
        name = next((name for name in TIME_COLUMN_TICK_RATES if name in header), None)
        return cls.from_name(header.index(name), name) if name else None

    @classmethod
    def from_name(cls, column_index: int, name: str) -> Self:
        """Return a column with the unit with which its `name` ends, if any."""
        rates = (rate for suffix, rate in _TICK_RATES_BY_SUFFIX.items() if name.endswith(suffix))
        tick_rate = max(rates)
        return cls(column_index, tick_rate if tick_rate > 1 else None)

    def parse_seconds(self, row: CsvRow) -> float:
        """Return the time of `row` in seconds.

        Raises:
            RecordingError: The cell is neither a finite number nor an ISO 8601 date.
        """
        try:
            [ticks] = row.parse_numbers([self.column_index])
        except RecordingError:
            with suppress(ValueError):
                date = datetime.fromisoformat(row.cells[self.column_index].strip())
                return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
            raise
        if not math.isfinite(ticks):
            raise row.build_error(f"The time is missing or not finite, got {ticks}.")
        if self.ticks_per_second is None:
            self.ticks_per_second = _infer_tick_rate(ticks)
        return ticks / self.ticks_per_second


def _infer_tick_rate(ticks: float) -> float:
    rates = _PREFIXES_BY_TICK_RATE
    return next((rate for rate in rates if _MIN_UNIX_TIME_S < ticks / rate < _MAX_UNIX_TIME_S), 1.0)
