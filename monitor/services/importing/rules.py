"""What each incoming row is to the rows that a study has: new, a duplicate, a repeat or a revision."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from monitor.services.grouping import first_alike
from monitor.stats.ratings import Floats, Ints
from monitor.store.columns import NO_TIME, Kind


class Outcome(IntEnum):
    NEW = 0
    DUPLICATE = 1
    REPEATED = 2
    REVISED = 3
    CORRECTED = 4
    CONFLICTING = 5
    RECODED = 6


STORED_AS = np.array([Kind.RATING] * 4 + [Kind.CORRECTION, Kind.CONFLICT, Kind.RECODE], dtype=np.int8)


@dataclass(frozen=True)
class Contest:
    """Stored rows, then incoming ones, of each variable, item and rater (`who`) that has several."""

    who: Ints
    value: Floats
    time: Ints
    round: Ints
    source: Ints  # a number for each source id, or -1
    kind: NDArray[np.integer]  # of an incoming row, the kind that its import asks for


@dataclass
class _Rating:
    counting: float
    values: set[float] = field(default_factory=set)


def classify(rows: Contest, stored: int) -> tuple[NDArray[np.int8], Ints]:
    """The outcome of each row after the first `stored`, and its time: a revision takes its original's."""
    outcome, time = np.full(len(rows.who), Outcome.DUPLICATE, dtype=np.int8), rows.time.copy()
    # Most contested rows come from importing a file again; settle those without the loop.
    exact = first_alike(rows.who, rows.round, rows.time, rows.value, rows.kind == Kind.RECODE) < stored
    undecided = ~(exact & (rows.kind <= Kind.CONFLICT))
    undecided[:stored] = False
    history = _History()
    places = np.flatnonzero(np.isin(rows.who, rows.who[undecided]) & (undecided | (np.arange(len(time)) < stored)))
    columns = (column[places].tolist() for column in vars(rows).values())
    for place, *row in zip(places.tolist(), *columns, strict=True):
        outcome[place], time[place] = history.take(*row, is_stored=place < stored)
    return outcome[stored:], time[stored:]


class _History:
    def __init__(self) -> None:
        self.rated: set[int] = set()
        self.ratings: dict[tuple[int, int], dict[int, _Rating]] = {}  # by who and round, then time
        self.time_of_source: dict[tuple[int, int, int], int] = {}
        self.recodes: dict[int, float] = {}

    def take(
        self, who: int, value: float, time: int, round_: int, source: int, kind: int, *, is_stored: bool
    ) -> tuple[Outcome, int]:
        if kind == Kind.RECODE:
            known, self.recodes[who] = self.recodes.get(who), value
            return Outcome.DUPLICATE if known == value else Outcome.RECODED, time

        by_time = self.ratings.setdefault((who, round_), {})
        if not is_stored:
            time = self.time_of_source.get((who, round_, source), _time_meant(by_time, time, value))
        if source >= 0:
            self.time_of_source.setdefault((who, round_, source), time)

        rating = by_time.get(time)
        if rating is None:
            by_time[time] = _Rating(value, {value})
            outcome = Outcome.REPEATED if who in self.rated else Outcome.NEW
            self.rated.add(who)
        elif kind == Kind.CORRECTION:
            outcome = Outcome.DUPLICATE if value == rating.counting else Outcome.CORRECTED
            rating.counting = value
        elif value in rating.values:
            outcome = Outcome.DUPLICATE
        else:
            outcome = Outcome.CONFLICTING if kind == Kind.CONFLICT else Outcome.REVISED
        by_time[time].values.add(value)
        return outcome, time


def _time_meant(by_time: dict[int, _Rating], time: int, value: float) -> int:
    """Having no time is not "another time": a file read with and without its time column holds no repeats."""
    if time in by_time or not by_time:
        return time
    if time == NO_TIME:
        return next((known for known, rating in by_time.items() if value in rating.values), min(by_time))
    return NO_TIME if NO_TIME in by_time and value in by_time[NO_TIME].values else time
