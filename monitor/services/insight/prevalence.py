"""What the ratings say over time, so that a change in the items is not taken for a change in the raters."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from monitor.services.access import Study
from monitor.services.insight.groups import in_group
from monitor.services.insight.trends import rater_code
from monitor.services.loading import snapshot
from monitor.stats.ratings import Floats, Ints, Mask, Scale

MOST_STRETCHES, FEWEST_RATINGS = 30, 120
MOST_CATEGORIES = 8


@dataclass(frozen=True)
class Prevalence:
    """Rows have `moment` and `ratings`; then `category` and `share`, or for measurements `low`, `median` and `high`."""

    rows: pd.DataFrame
    categories: list[str]  # the commonest, in the scale's order
    left_out: int = 0


def prevalence(study: Study, variable: str, rater: str | None = None, group: str | None = None) -> Prevalence:
    """In stretches of equally many production ratings, lone ones included."""
    timeline = snapshot(study).timeline(variable)
    whose = timeline.by_team if rater is None else timeline.rater == rater_code(timeline.ledger, rater)
    which, scale = in_group(study, timeline, group) & whose, timeline.scale
    value, moment = timeline.value[which], timeline.moment[which]
    if not len(value):
        return Prevalence(pd.DataFrame(), [])
    cuts = np.linspace(0, len(value), np.clip(len(value) // FEWEST_RATINGS, 1, MOST_STRETCHES) + 1).astype(int)
    stretches = [value[start:stop] for start, stop in pairwise(cuts)]
    rows = pd.DataFrame({"moment": moment[(cuts[:-1] + cuts[1:]) // 2], "ratings": np.diff(cuts)})
    if scale.is_measurement:
        low, median, high = np.transpose([np.quantile(each, (0.25, 0.5, 0.75)) for each in stretches])
        return Prevalence(rows.assign(low=low, median=median, high=high), [])
    counts = np.array([category_counts(each, scale) for each in stretches])
    shown = commonest(counts.sum(axis=0), MOST_CATEGORIES)
    parts = (rows.assign(category=scale.categories[at], share=counts[:, at] / rows["ratings"]) for at in shown)
    return Prevalence(pd.concat(parts), [scale.categories[at] for at in shown], len(scale.categories) - len(shown))


def category_counts(value: Floats, scale: Scale) -> Ints:
    """How many of these ratings give each category, or on a multi-label scale, each label."""
    counts = np.bincount(value.astype(np.int64), minlength=len(scale.label_sets or scale.categories))
    if scale.level != "multilabel":
        return counts
    of_label = np.zeros(len(scale.categories), dtype=np.int64)
    for code in np.flatnonzero(counts).tolist():
        of_label[list(scale.label_sets[code])] += counts[code]
    return of_label


def commonest(counts: Ints, most: int) -> list[int]:
    """Their positions, in the scale's order."""
    return sorted(np.argsort(-counts, kind="stable")[:most].tolist())


def holds(value: Floats, scale: Scale, categories: Collection[str]) -> Mask:
    """Whether each value is one of the categories, or has one among its labels."""
    wanted = {at for at, name in enumerate(scale.categories) if name in categories}
    if scale.level == "multilabel":
        wanted = {at for at, labels in enumerate(scale.label_sets) if wanted.intersection(labels)}
    return np.isin(value, list(wanted))
