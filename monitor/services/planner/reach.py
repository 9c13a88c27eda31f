"""For every rater at once: the smallest fall in agreement that their recent share of checks would show."""

import bisect
from functools import cache

import numpy as np

from monitor.drift.power import detectable
from monitor.drift.stream import Watch
from monitor.services.planner.coverage import Recent
from monitor.services.studies import Settings
from monitor.stats.core import core_figures

FALLS = range(1, 101)  # percentage points


def smallest_falls(recent: Recent, settings: Settings) -> dict[str, int | None]:
    """By rater; None where no fall would do. Empty for clusters, measurements and labels, which the formula lacks."""
    timeline, ledger = recent.timeline, recent.timeline.ledger
    if timeline.scale.level not in ("nominal", "ordinal") or ledger.clusters is not None:
        return {}
    agreement = core_figures(timeline.ratings(recent.ratings), timeline.scale).percent.value
    if agreement is None:
        return {}
    watch = Watch(timeline.scale, variables=len(ledger.variables), false_alarm_rate=settings.false_alarm_rate)
    so_far, active = np.bincount(timeline.rater[recent.checked]), np.flatnonzero(recent.rated_by).tolist()

    @cache
    def smallest(checks: int, baseline: int) -> int | None:
        at = bisect.bisect_left(
            FALLS, True, key=lambda fall: detectable(agreement, fall / 100, watch, baseline, len(active)) <= checks
        )
        return FALLS[at] if at < len(FALLS) else None

    return {
        ledger.rater_names[code]: smallest(checks, int(so_far[code]))
        if (checks := int(recent.checked_by[code]))
        else None
        for code in active
    }
