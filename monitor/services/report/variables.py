"""The report's section on one variable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from monitor.readers.coding import natural_order
from monitor.services.fold import window_plan
from monitor.services.insight.axis import Span
from monitor.services.insight.comparison import Comparison, Confusion, with_others, within_team
from monitor.services.insight.measures import Estimate, Measure, headline_family, suitable_measures
from monitor.services.insight.trends import MOST_POINTS, Line, Trend, computed_line
from monitor.services.report.by_group import Grouping, by_group
from monitor.services.studies import Settings
from monitor.services.summary import describe_variable
from monitor.services.timeline import Timeline
from monitor.stats.ratings import Ints
from monitor.stats.windows import rolling
from monitor.store.columns import Kind


@dataclass(frozen=True)
class Section:
    timeline: Timeline
    summary: dict[str, Any]
    measure: Measure
    table: Confusion | None
    raters: Sequence[tuple[str, Estimate]]
    groupings: Sequence[Grouping]
    trend: Trend | None
    changes: Mapping[str, int]  # to ratings after their import, by kind


def section(
    timeline: Timeline, settings: Settings, span: Span, groupings: Mapping[str, tuple[list[str], Ints]]
) -> Section:
    ledger, summary = timeline.ledger, describe_variable(timeline)
    family = headline_family(summary["headline"]["statistic"])
    measure = min(suitable_measures(timeline), key=lambda each: each.key != family)
    moment, plan = timeline.moment[timeline.production], window_plan(timeline, settings)
    ratings = timeline.ratings(timeline.production)
    rolled = rolling(ratings, moment, timeline.scale, plan, master=ledger.master, outsiders=ledger.outsiders)

    def line(name: str, codes: list[int], most: int) -> Line:
        return computed_line(name, rolled, moment, measure, codes, most)

    team = line("Team", [], MOST_POINTS)
    coded = sorted(np.unique(ratings.rater).tolist(), key=lambda code: natural_order(ledger.rater_names[code]))
    return Section(
        timeline,
        summary,
        measure,
        _table(timeline) if summary["shared_items"] and not timeline.scale.is_measurement else None,
        [(ledger.rater_names[code], line("", [code], 0).overall) for code in coded] if len(coded) > 2 else [],
        list(by_group(timeline, groupings)),
        Trend(measure, span, settings.target, (team,)) if team.windows > 1 else None,
        _changes(timeline),
    )


def _table(timeline: Timeline) -> Confusion:
    counted = timeline.counted
    shared = counted & (np.bincount(timeline.item[counted], minlength=len(timeline.ledger.item_ids))[timeline.item] > 1)
    raters = np.unique(timeline.rater[shared]).tolist()
    if len(raters) == 2:
        first, second = sorted(raters, key=lambda code: timeline.ledger.rater_names[code].casefold())
        return with_others(timeline, second, counted, first).confusion()
    if timeline.ledger.master in raters:
        return _with_master(timeline).confusion()
    return within_team(timeline).confusion()


def _with_master(timeline: Timeline) -> Comparison:
    master = timeline.counted & (timeline.rater == timeline.ledger.master)
    given = np.full(len(timeline.ledger.item_ids), np.nan)
    given[timeline.item[master]] = timeline.value[master]
    coders = np.flatnonzero(timeline.counted & ~master & ~np.isnan(given[timeline.item]))
    return Comparison(timeline, "A coder", "The master coder", coders, given[timeline.item[coders]])


def _changes(timeline: Timeline) -> dict[str, int]:
    rows = timeline.ledger.rows
    kinds = np.bincount(rows.kind[rows.variable_id == timeline.variable.id], minlength=len(Kind)).tolist()
    return {
        "revised": kinds[Kind.RATING] - int((rows.kind[timeline.row] == Kind.RATING).sum()),
        "corrected": kinds[Kind.CORRECTION],
        "conflicting": kinds[Kind.CONFLICT],
        "recoded": kinds[Kind.RECODE],
    }
