"""For planning: how many checked ratings it takes to name a drift of a given size."""

import math

from monitor.drift.categorical import MAX_CLASSES
from monitor.drift.evidence import enough, onset_prior
from monitor.drift.review import OVERSHOOT_OF_CATEGORIES
from monitor.drift.stream import Watch


def detectable(agreement: float, drop: float, watch: Watch, baseline: int = 500, raters: int = 5) -> float:
    """The typical number of a rater's double-coded ratings from the onset of a drift to the finding that names them.

    The rater's share of exact agreement with a partner falls from `agreement` by `drop`, through mere carelessness,
    after `baseline` checked ratings. That is the hardest drift to pin on one rater: a lean toward one category or one
    end of the scale that costs as much agreement is named sooner. Infinite where so short a baseline cannot show it.
    """
    classes = min(max(len(watch.scale.categories), 2), MAX_CLASSES)
    before = min(max(agreement, 1 / classes), 0.995)
    after = max(before - drop, 1 / classes)
    needed = enough(watch) - math.log(onset_prior(baseline * raters)) - OVERSHOOT_OF_CATEGORIES

    def evidence(ratings: float) -> float:
        pooled = (baseline * before + ratings * after) / (baseline + ratings)
        return ratings * _divergence(after, pooled) + baseline * _divergence(before, pooled)

    ratings = 1.0
    while evidence(ratings) < needed:
        ratings *= 1.02
        if ratings > 20 * baseline:
            return math.inf
    return ratings


def _divergence(share: float, expected: float) -> float:
    return share * math.log(share / expected) + (1 - share) * math.log((1 - share) / (1 - expected))
