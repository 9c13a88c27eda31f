"""Rolling agreement over time: of the team, a rater or a pair, and of many raters side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from monitor.errors import NotFoundError
from monitor.readers.coding import rater_key
from monitor.services.access import Study
from monitor.services.insight.axis import Span, span_of
from monitor.services.insight.groups import rolling_in_group
from monitor.services.insight.measures import Estimate, Measure, measures
from monitor.services.ledger import Ledger
from monitor.services.loading import snapshot
from monitor.services.studies import settings
from monitor.services.timeline import Timeline
from monitor.stats.ratings import Ints
from monitor.stats.windows import Rolling
from monitor.store import trends

MOST_POINTS = 240
MOST_POINTS_SIDE_BY_SIDE = 60
SCOPES = ("team", "rater", "pair")
COLUMNS = ["first_moment", "last_moment", "value", "low", "high", "items"]


@dataclass(frozen=True)
class Line:
    name: str
    overall: Estimate
    points: pd.DataFrame  # COLUMNS; a row for each window shown, oldest first
    windows: int  # how many there are. A long series shows evenly spaced ones, and always the newest

    @property
    def latest(self) -> Estimate:
        if self.points.empty:
            return Estimate()
        last = self.points.iloc[-1]
        value, low, high = (None if pd.isna(last[name]) else float(last[name]) for name in ("value", "low", "high"))
        return Estimate(value, low, high, int(last["items"]))


@dataclass(frozen=True)
class Trend:
    """The first line is what the trend is about; a second is the team, for comparison."""

    measure: Measure
    span: Span
    target: float | None  # percent agreement has none
    lines: tuple[Line, ...]


def trend(
    study: Study, variable: str, measure: Measure | None = None, raters: Sequence[str] = (), group: str | None = None
) -> Trend:
    """Of the team; of one of `raters` against the others or the master; or of two of them."""
    timeline, measure = snapshot(study).timeline(variable), measure or measures(study, variable)[0]
    lines = tuple(
        _line(study, timeline, measure, who, group, MOST_POINTS) for who in ([raters, ()] if raters else [()])
    )
    return Trend(measure, span_of(study, timeline, raters), target_for(study, measure), lines)


def side_by_side(study: Study, variable: str, measure: Measure, raters: Sequence[str]) -> Trend:
    """A line for each of these raters who has a window."""
    timeline = snapshot(study).timeline(variable)
    lines = (_line(study, timeline, measure, [rater], None, MOST_POINTS_SIDE_BY_SIDE) for rater in raters)
    return Trend(measure, span_of(study, timeline), target_for(study, measure), tuple(x for x in lines if x.windows))


def rater_code(ledger: Ledger, name: str) -> int:
    for code, rater in enumerate(ledger.rater_names):
        if rater_key(rater) == rater_key(name):
            return code
    raise NotFoundError(f"There is no rater {name!r} in this study.")


def target_for(study: Study, measure: Measure) -> float | None:
    return None if measure.is_percent else settings(study).target


def _line(study: Study, timeline: Timeline, measure: Measure, who: Sequence[str], group: str | None, most: int) -> Line:
    name, codes = " and ".join(who) or "Team", sorted(rater_code(timeline.ledger, rater) for rater in who)
    if group is not None:
        return computed_line(name, *rolling_in_group(study, timeline, group), measure, codes, most)
    overall, points, windows = _stored(study, timeline, measure, codes, most)
    return Line(name, overall, points.astype(float).reindex(columns=COLUMNS), windows)


def _stored(
    study: Study, timeline: Timeline, measure: Measure, codes: list[int], most: int
) -> tuple[Estimate, pd.DataFrame, int]:
    ids = dict(zip(("rater_id", "partner_id"), (timeline.ledger.raters[code].id for code in codes), strict=False))
    with study.reading() as connection:
        for series in trends.find_series(connection, timeline.variable.id, SCOPES[len(codes)], **ids):
            windows = 0 if series.latest_number is None else series.latest_number + 1
            rows = trends.windows(connection, series.id, _spaced(windows, most))
            names = (*COLUMNS[:2], *measure.columns.values())
            points = pd.DataFrame([[getattr(row, name) for name in names] for row in rows], columns=COLUMNS)
            return measure.of_row(series), points, windows
    return Estimate(), pd.DataFrame(), 0


def computed_line(name: str, rolled: Rolling, moment: Ints, measure: Measure, codes: list[int], most: int) -> Line:
    """Of the team, or of one or two raters' `codes`, from windows that are not stored."""
    rater, partner = [*codes, -1, -1][:2]
    for row in np.flatnonzero((rolled.series.rater == rater) & (rolled.series.partner == partner)).tolist():
        own = np.flatnonzero(rolled.points.series == row)
        shown = own[_spaced(len(own), most)]
        points = {"first_moment": moment[rolled.points.first[shown]], "last_moment": moment[rolled.points.last[shown]]}
        points |= {field: getattr(rolled.points, column)[shown] for field, column in measure.columns.items()}
        value, low, high, items = (getattr(rolled.series, column)[row].item() for column in measure.columns.values())
        overall = Estimate(items=items) if np.isnan(value) else Estimate(value, low, high, items)
        return Line(name, overall, pd.DataFrame(points, columns=COLUMNS, dtype=float), len(own))
    return Line(name, Estimate(), pd.DataFrame(columns=COLUMNS, dtype=float), 0)


def _spaced(windows: int, most: int) -> list[int]:
    return [round(number) for number in np.linspace(0, windows - 1, min(windows, most)).tolist()]
