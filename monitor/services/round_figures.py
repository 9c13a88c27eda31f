"""Agreement in calibration rounds: between raters, against the reference, and against one's own last round."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from monitor.services.grouping import first_alike
from monitor.services.timeline import Timeline
from monitor.stats.core import CoreFigures, against_rest, between, core_figures
from monitor.stats.ratings import Floats, Ints

Figures = Iterator[tuple[int | None, str, CoreFigures]]  # rater (None: the team), what against, figures


def round_rows(timeline: Timeline) -> list[dict[str, Any]]:
    """Rows of the table `round_figures`: each round's, then its set's over all rounds."""
    ledger = timeline.ledger
    scored = np.flatnonzero(timeline.first & timeline.calibration)
    earlier = np.full(len(timeline.item), np.nan)
    earlier[scored] = _previous_values(timeline, scored)
    set_of = np.array([round_.set_id or 0 for round_ in ledger.rounds], dtype=np.int64)[timeline.round[scored]]
    rows = []
    for set_id in np.unique(set_of).tolist():
        in_set = scored[set_of == set_id]
        for code in np.unique(timeline.round[in_set]).tolist():
            in_round = in_set[timeline.round[in_set] == code]
            figures = (*_of_team(timeline, in_round), *_of_raters(timeline, in_round, earlier))
            rows += [_row(timeline, set_id, ledger.rounds[code].id, *each) for each in figures]
        rows += [_row(timeline, set_id, None, *each) for each in _of_team(timeline, in_set)]
    return [row for row in rows if row["items"]]


def _previous_values(timeline: Timeline, scored: Ints) -> Floats:
    who = first_alike(timeline.item[scored], timeline.rater[scored])
    order = np.argsort(who, kind="stable")
    follows = np.flatnonzero(np.diff(who[order]) == 0)
    previous = np.full(len(scored), np.nan)
    previous[order[follows + 1]] = timeline.value[scored[order[follows]]]
    return previous


def _of_team(timeline: Timeline, scored: Ints) -> Figures:
    scored = scored[timeline.by_team[scored]]
    ratings = timeline.ratings(scored)
    # An item scored in several rounds, or by several raters against its reference, is still one piece of evidence.
    cluster = ratings.item if ratings.cluster is None else ratings.cluster
    if len(np.unique(timeline.round[scored])) > 1:
        ratings = replace(ratings, item=first_alike(ratings.item, timeline.round[scored]), cluster=cluster)
    yield None, "raters", core_figures(ratings, timeline.scale, tolerance=timeline.variable.tolerance)
    yield None, "reference", _against(timeline, scored, timeline.references[timeline.item[scored]], cluster)


def _of_raters(timeline: Timeline, scored: Ints, earlier: Floats) -> Figures:
    for rater in np.unique(timeline.rater[scored]).tolist():
        is_own = timeline.rater[scored] == rater
        peers = timeline.ratings(scored[is_own | timeline.by_team[scored]])
        master = timeline.ledger.master if (peers.rater == timeline.ledger.master).any() else None
        yield rater, "raters", against_rest(peers, timeline.scale, rater, master, tolerance=timeline.variable.tolerance)
        own = scored[is_own]
        cluster = timeline.ratings(own).cluster
        yield rater, "reference", _against(timeline, own, timeline.references[timeline.item[own]], cluster)
        yield rater, "earlier", _against(timeline, own, earlier[own], cluster)


def _against(timeline: Timeline, scored: Ints, others: Floats, cluster: Ints | None) -> CoreFigures:
    known = ~np.isnan(others)
    cluster = None if cluster is None else cluster[known]
    values = timeline.value[scored][known]
    return between(values, others[known], timeline.scale, cluster, tolerance=timeline.variable.tolerance)


def _row(
    timeline: Timeline, set_id: int, round_id: int | None, rater: int | None, against: str, figures: CoreFigures
) -> dict[str, Any]:
    row = {
        "variable_id": timeline.variable.id,
        "set_id": set_id,
        "round_id": round_id,
        "rater_id": None if rater is None else timeline.ledger.raters[rater].id,
        "against": against,
        "items": figures.items,
    }
    for name in ("kappa", "alpha", "percent"):
        figure = getattr(figures, name)
        row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
    return row
