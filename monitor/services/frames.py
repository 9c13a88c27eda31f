"""The Python interface on pandas DataFrames, with no database."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from monitor.drift.stream import Watch
from monitor.errors import UserError
from monitor.readers.options import ReadOptions
from monitor.readers.read import read_frame
from monitor.readers.reading import Reading
from monitor.services.accounting import account_for
from monitor.services.findings import Finding, Watched, causes
from monitor.services.summary import overall
from monitor.services.unstored import timelines_of
from monitor.stats.ratings import Level
from monitor.stats.summary import Agreement

if TYPE_CHECKING:
    import pandas as pd


def agreement(
    frame: "pd.DataFrame",
    level: Level | None = None,
    categories: Iterable[object] | None = None,
    *,
    master: str | None = None,
) -> Agreement:
    """Agreement on one variable, from the columns `item`, `rater`, `value`, and optionally `time`, `round`, `cluster`.

    `categories` gives the allowed values, lowest first. With a `master`, the headline is the others against them.
    """
    reading = _reading(frame, level, categories)
    timelines = timelines_of(reading, master)
    if len(timelines) > 1:
        names = ", ".join(timeline.variable.name for timeline in timelines)
        raise UserError(f"The DataFrame holds several variables ({names}). Pass the rows of one at a time.")
    result, account = overall(timelines[0]), account_for(reading, timelines)
    return replace(result, notes=[*result.notes, str(account)]) if account.left_out else result


def detect_drift(
    frame: "pd.DataFrame",
    level: Level | None = None,
    categories: Iterable[object] | None = None,
    *,
    target: float = Watch.target,
    false_alarm_rate: float = Watch.false_alarm_rate,
) -> list[Finding]:
    """Replay ratings through the drift detector. The columns are those of `agreement`, and optionally `reference`."""
    if not (0 < target < 1 and 0 < false_alarm_rate < 1):
        raise UserError("The target and the false-alarm rate must each lie between 0 and 1.")
    timelines = timelines_of(_reading(frame, level, categories))
    found = (finding for timeline in timelines for finding in Watched(timeline, target, false_alarm_rate).findings())
    return [cause.whole for cause in causes(found)]


def frame_options(level: Level | None, categories: Iterable[object] | None) -> ReadOptions:
    if level is not None and level not in get_args(Level):
        raise UserError(f"The level must be one of {', '.join(get_args(Level))}, not {level!r}.")
    return ReadOptions(level=level, categories=() if categories is None else tuple(map(str, categories)))


def _reading(frame: "pd.DataFrame", level: Level | None, categories: Iterable[object] | None) -> Reading:
    reading = read_frame(frame, frame_options(level, categories), allow_future=True)
    if not len(reading.ratings):
        raise UserError("The DataFrame holds no ratings.")
    return reading
