"""One variable's ratings in order, each marked with what it counts for. The data rules are applied here."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor.arrow import strings, to_arrow, to_numpy
from monitor.errors import UserError
from monitor.readers.coding import encode
from monitor.services.grouping import sorting
from monitor.services.ledger import Ledger, Variable
from monitor.stats.arrays import first_alike, occurs_again, selection
from monitor.stats.ratings import Floats, Ints, Mask, Ratings, Scale
from monitor.store.columns import NO_ROUND, NO_TIME, Kind

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def time_of(moment: int) -> datetime:
    return EPOCH + int(moment) * MICROSECOND


def moment_of(time: datetime) -> int:
    return (time - EPOCH) // MICROSECOND


def spell_date(time: datetime) -> str:
    return f"{time.day} {time:%B %Y}"


@dataclass(frozen=True, eq=False)
class Timeline:
    """An element for each rating, oldest first. Revisions, corrections and conflicts are folded into theirs."""

    ledger: Ledger
    variable: Variable
    scale: Scale
    row: Ints  # in the ledger
    item: Ints
    rater: Ints
    value: Floats
    round: Ints
    moment: Ints  # on the ledger's axis: microseconds since 1970, or a running count of items
    training: Mask
    first: Mask  # the rater's first of this item in production, or in this calibration round; never in training
    repeat: Mask  # the rater has rated this item before, training aside
    references: Floats  # by item; NaN where there is none
    recodes: Mapping[int, float]  # by item; only in the final data set's timeline

    @cached_property
    def calibration(self) -> Mask:
        return self.ledger.in_calibration[self.round]

    @cached_property
    def by_team(self) -> Mask:
        return ~np.isin(self.rater, self.ledger.outsiders)

    @cached_property
    def production(self) -> Mask:
        """First ratings outside training and calibration, those of models included."""
        return self.first & ~self.calibration

    @property
    def production_repeats(self) -> Mask:
        """Later ratings outside training and calibration, which give a rater's agreement with themselves."""
        return ~self.first & ~self.training & ~self.calibration

    @cached_property
    def counted(self) -> Mask:
        """What the team's figures are made of."""
        return self.production & self.by_team

    def ratings(self, which: Mask | Ints) -> Ratings:
        index = selection(cast(Mask, which)) if which.dtype == np.bool_ else which
        item, clusters = self.item[index], self.ledger.clusters
        return Ratings(item, self.rater[index], self.value[index], None if clusters is None else clusters[item])

    def when(self, moment: int) -> str:
        """A moment in words: a date, a round, or an item's place in the order."""
        if self.ledger.axis == "time":
            return spell_date(time_of(moment))
        round_ = self.round[min(int(np.searchsorted(self.moment, moment)), len(self.round) - 1)]
        if self.ledger.axis == "order" or round_ == NO_ROUND:
            return f"item {moment:,}"
        name = self.ledger.rounds[round_].name
        return f"round {name}" if name[:1].isdigit() else name


def build_timeline(ledger: Ledger, variable: Variable, *, final: bool = False) -> Timeline:
    """For agreement, a rating has the value first imported; for the `final` data set, its latest."""
    rows, own = ledger.rows, ledger.rows_of(variable)
    kind = rows.kind[own]
    row = own[selection((kind != Kind.CONFLICT) & (kind != Kind.RECODE))]
    row, spelling, contested = _fold_revisions(ledger, row, final)
    order, moment = _order(ledger, row)
    row, spelling, contested = row[order], spelling[order], contested[order]
    item, rater, round_ = _at(row, rows.item, rows.rater, rows.round)

    training = np.zeros(len(row), dtype=bool)
    if ledger.axis == "time" and any(each.training_until for each in ledger.raters):
        ends = np.array([moment_of(each.training_until) if each.training_until else NO_TIME for each in ledger.raters])
        # Calibration rounds are how raters are trained and certified, so they keep their ratings.
        training = (moment < ends[rater]) & ~ledger.in_calibration[round_]

    first, repeat = ~training, np.zeros(len(row), dtype=bool)
    again = np.flatnonzero(contested & ~training)
    occasion = np.where(ledger.in_calibration[round_[again]], round_[again], NO_ROUND)
    first[again] = first_alike(item[again], rater[again], occasion) == np.arange(len(again))
    repeat[again] = first_alike(item[again], rater[again]) != np.arange(len(again))

    recoded = own[kind == Kind.RECODE] if final else row[:0]
    declared = ledger.references.get(variable.id, {})
    scale, values, reference_values = _encode(ledger, variable, np.append(spelling, rows.spelling[recoded]), declared)
    references = np.full(len(ledger.item_ids), np.nan)
    references[list(declared)] = reference_values
    recodes = dict(zip(rows.item[recoded].tolist(), values[len(row) :].tolist(), strict=True))
    value = values[: len(row)]
    return Timeline(
        ledger, variable, scale, row, item, rater, value, round_, moment, training, first, repeat, references, recodes
    )


def _at(row: Ints, *columns: Ints) -> list[Ints]:
    """Those rows of the ledger's columns. Where they are all of them in order, nothing is copied."""
    everything = len(row) == len(columns[0]) and (row[1:] > row[:-1]).all()
    return [column if everything else column[row] for column in columns]


def _fold_revisions(ledger: Ledger, row: Ints, final: bool) -> tuple[Ints, NDArray[np.integer], Mask]:
    """The rows that are ratings of their own, their spellings, and which share their item and rater with another."""
    rows = ledger.rows
    item, rater = _at(row, rows.item, rows.rater)
    contested = occurs_again(item * len(ledger.raters) + rater)

    some, spelling = np.flatnonzero(contested), rows.spelling[row]
    original = first_alike(item[some], rater[some], rows.time[row[some]], rows.round[row[some]])
    replaces = np.flatnonzero(final | (rows.kind[row[some]] == Kind.CORRECTION))
    standing = np.arange(len(some))
    np.maximum.at(standing, original[replaces], replaces)
    spelling[some] = spelling[some[standing]]
    is_own = np.ones(len(row), dtype=bool)
    is_own[some] = original == np.arange(len(some))
    kept = selection(is_own)
    return row[kept], spelling[kept], contested[kept]


def _order(ledger: Ledger, row: Ints) -> tuple[Ints | slice, Ints]:
    """The rows' order, and their moments in it."""
    time, round_, item = _at(row, ledger.placed_time, ledger.rows.round, ledger.rows.item)
    rank = ledger.round_rank[round_] if ledger.rounds else round_
    if ledger.axis == "time":
        order = sorting(time, rank, item)
        return order, time[order]
    order = sorting(rank, item, time)
    steps = (np.diff(item[order], prepend=-1) != 0) | (np.diff(rank[order], prepend=NO_ROUND) != 0)
    return order, np.cumsum(steps)


def _encode(
    ledger: Ledger, variable: Variable, spelling: NDArray[np.integer], references: Mapping[int, str]
) -> tuple[Scale, Floats, Floats]:
    is_used = np.zeros(len(ledger.spellings), dtype=bool)
    is_used[spelling] = True
    used = np.flatnonzero(is_used)
    texts = pa.concat_arrays([ledger.spellings.take(to_arrow(used)), strings(references.values())])
    distinct = texts.dictionary_encode()
    try:
        scale, values = encode(distinct.dictionary, variable.entry)
    except UserError as error:
        raise UserError(f"{variable.name}: {error}", error.problems) from None
    values = values[to_numpy(distinct.indices)]
    by_spelling = np.empty(len(ledger.spellings))
    by_spelling[used] = values[: len(used)]
    return scale, by_spelling[spelling], values[len(used) :]
