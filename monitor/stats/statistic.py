"""One reported statistic: a value with its n and interval, or the reason why there is none."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monitor.stats.ratings import Floats
from monitor.stats.samples import Columns

LABELS = {
    "percent_agreement": "Percent agreement",
    "adjacent_agreement": "Agreement within one point",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Cohen's kappa (linear weights)",
    "cohen_kappa_quadratic": "Cohen's kappa (quadratic weights)",
    "scott_pi": "Scott's pi",
    "fleiss_kappa": "Fleiss' kappa",
    "fleiss_kappa_linear": "Fleiss' kappa (linear weights)",
    "fleiss_kappa_quadratic": "Fleiss' kappa (quadratic weights)",
    "conger_kappa": "Conger's kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2_linear": "Gwet's AC2 (linear weights)",
    "gwet_ac2_quadratic": "Gwet's AC2 (quadratic weights)",
    "brennan_prediger": "Brennan-Prediger coefficient",
    "pabak": "PABAK",
    "prevalence_index": "Prevalence index",
    "bias_index": "Bias index",
    "icc_1_1": "ICC(1), one-way, single rating",
    "icc_c_1": "ICC(C,1), two-way consistency, single rating",
    "icc_a_1": "ICC(A,1), two-way absolute agreement, single rating",
    "icc_1_k": "ICC(k), one-way, mean rating",
    "icc_c_k": "ICC(C,k), two-way consistency, mean rating",
    "icc_a_k": "ICC(A,k), two-way absolute agreement, mean rating",
    "icc_incomplete": "ICC for incomplete designs, single rating",
    "icc_incomplete_k": "ICC for incomplete designs, mean rating",
    "bland_altman_bias": "Bland-Altman bias",
    "bland_altman_lower": "Lower limit of agreement",
    "bland_altman_upper": "Upper limit of agreement",
    "mean_difference": "Mean difference in grades",
    "standardised_mean_difference": "Standardised mean difference",
    "marginal_homogeneity": "Marginal homogeneity (chi-square)",
}
CATEGORY_LABELS = {
    "prevalence": "Prevalence",
    "percent_agreement": "Percent agreement",
    "kappa": "Kappa",
    "krippendorff_alpha": "Alpha",
    "positive_agreement": "Positive agreement",
    "negative_agreement": "Negative agreement",
}


@dataclass(frozen=True)
class Statistic:
    """`n` counts items. `method` names the interval or test; `details` has the standard error and the like."""

    value: float | None
    n: int
    ci_low: float | None = None
    ci_high: float | None = None
    method: str | None = None
    reason: str | None = None
    details: Mapping[str, float | None] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        if self.value is None:
            return {"value": None, "reason": self.reason, "n": self.n}
        interval = {"ci_low": self.ci_low, "ci_high": self.ci_high, "method": self.method}
        return {"value": self.value, "n": self.n, **interval, **self.details}


Statistics = dict[str, Statistic]
Listing = dict[str, list[Statistic]]  # each statistic, for several samples


def listed(columns: Columns, items: Floats, method: str, reason: str) -> list[Statistic]:
    """A statistic for each sample, with `reason` where its value is undefined."""
    statistics = []
    for n, *row in zip(items.tolist(), *(column.tolist() for column in columns.values()), strict=True):
        fields = {name: x if math.isfinite(x) else None for name, x in zip(columns, row, strict=True)}
        value, low, high = fields.pop("value"), fields.pop("ci_low", None), fields.pop("ci_high", None)
        if value is None:
            statistics.append(Statistic(None, round(n), reason=reason))
        else:
            statistics.append(Statistic(value, round(n), low, high, method, None, fields))
    return statistics


def by_sample(listing: Listing) -> list[Statistics]:
    return [dict(zip(listing, row, strict=True)) for row in zip(*listing.values(), strict=True)]


def in_order(statistics: Statistics) -> Statistics:
    return {name: statistics[name] for name in LABELS if name in statistics}


def as_json(statistics: Statistics) -> dict[str, Any]:
    return {name: statistic.to_dict() for name, statistic in statistics.items()}


def undefined(names: Sequence[str], reason: str, n: int = 0) -> Statistics:
    return dict.fromkeys(names, Statistic(None, n, reason=reason))


def clustered(method: str, items: Floats, clusters: Floats) -> str:
    return f"{method}, by cluster" if np.any(clusters < items) else method


def spell(name: str, value: float | None) -> str:
    """A value of the named statistic, as people read it."""
    if value is None:
        return "undefined"
    if name.endswith("_agreement") or name == "prevalence":
        return f"{value:z.1%}"
    return spell_amount(value) if name.startswith("bland_altman") else f"{value:z.3f}"


def spell_amount(value: float) -> str:
    """In the user's own unit, however large or small."""
    return f"{value:z,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:z.4g}"


def spell_interval(name: str, statistic: Mapping[str, Any], prefix: str = "ci") -> str:
    """Of a statistic's `to_dict()`."""
    low, high = statistic.get(f"{prefix}_low"), statistic.get(f"{prefix}_high")
    if high is None:
        return ""
    return f"up to {spell(name, high)}" if low is None else f"{spell(name, low)} to {spell(name, high)}"


def spell_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def spell_test(statistic: Mapping[str, Any]) -> str:
    """The z, F or chi-square test in a statistic's `to_dict()`, if it has one."""
    if statistic.get("p") is None:
        return ""
    if "z" in statistic:
        test = f"z = {statistic['z']:.2f}"
    elif "f" in statistic:
        ratio = "infinite" if statistic["f"] is None else f"= {statistic['f']:.2f}"
        test = f"F({statistic['df1']:.0f}, {statistic['df2']:.0f}) {ratio}"
    else:
        test = f"df = {statistic['df']}"
    return f"{test}, {spell_p(statistic['p'])}"
