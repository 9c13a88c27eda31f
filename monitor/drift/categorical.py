"""Predicts a category from the other ratings of its item, and says how much better each way to drift predicts it.

The team shares a latent-class model (Dawid and Skene 1979) whose prevalence follows the recent items. Each rater
departs from it by factors of observed over expected counts, shrunk toward 1.
"""

from functools import cache
from itertools import permutations

import numpy as np

from monitor.drift.checks import Checks
from monitor.drift.findings import Way
from monitor.stats.ratings import Floats, Ints

MAX_CLASSES = 12  # larger nominal scales are folded onto this many, which keeps 11 in 12 disagreements
PREVALENCE_MEMORY = 120  # checks
TEAM_MEMORY = 6000
STRENGTHS = (0.18, 0.45)  # share of the ratings that a drift touches
# Expected counts at which a rater's own record weighs as much as the team's.
SKILL_SHRINKAGE, SIDE_SHRINKAGE, CELL_SHRINKAGE = 15.0, 15.0, 8.0


@cache
def ways_to_drift(classes: int, ordered: bool) -> tuple[tuple[Way, ...], Floats, Floats]:
    """Each way at each strength, its prior weight, and its kernel: (given class, class that was due, way)."""
    same, grade = np.eye(classes), np.arange(classes)

    def moved(step: Ints | int) -> Floats:
        return same[np.clip(grade + step, 0, classes - 1)]

    pairs = [(a, b) for a, b in permutations(range(classes), 2) if not ordered or abs(a - b) == 1]
    families: list[tuple[float, list[tuple[Way, Floats]]]] = [
        (1, [(Way("noisier"), (1 + same) / (classes + 1))]),
        (1, [(Way("confuses", a, b), same[np.where(grade == a, b, grade)]) for a, b in pairs]),
    ]
    if classes > 2:
        families.append(
            (0.4 if ordered else 1, [(Way("defaults", None, b), same[[b] * classes]) for b in range(classes)])
        )
    if ordered:
        inward = np.sign((classes - 1) / 2 - grade).astype(np.int64) * (np.abs((classes - 1) / 2 - grade) > 0.5)
        outward = np.sign(grade - (classes - 1) / 2).astype(np.int64)
        families += [
            (2, [(Way("higher"), moved(1)), (Way("lower"), moved(-1))]),
            (0.8, [(Way("central"), moved(inward))]),
            (0.4, [(Way("noisier"), (moved(1) + moved(-1)) / 2)]),
        ]
        if classes > 3:
            families.append((0.3, [(Way("extreme"), moved(outward))]))
    entries = [
        (way, weight / len(family), (1 - strength) * same + strength * kernel)
        for weight, family in families
        for way, kernel in family
        for strength in STRENGTHS
    ]
    ways, weights, kernels = zip(*entries, strict=True)
    return ways, np.array(weights) / sum(weights), np.ascontiguousarray(np.array(kernels).transpose(2, 1, 0))


class CategoryModel:
    """Predictions are (classes, checks). Tables are (class of the yardstick, class given)."""

    def __init__(self, categories: int, ordered: bool, raters: int) -> None:
        self.classes = classes = min(max(categories, 2), MAX_CLASSES)
        self.ordered = ordered and classes > 2
        self.ways, self.prior, self._kernels = ways_to_drift(classes, self.ordered)
        self._gap = np.arange(classes) - np.arange(classes)[:, None]
        slips = (self._gap != 0) * (0.25 ** np.abs(self._gap) if self.ordered else 1.0)
        self._slips = slips / slips.sum(axis=1).mean()
        self.memory = {
            "pairs": np.zeros((classes, classes)),
            "references": np.zeros((classes, classes)),
            "confusion": self._plain(0.15),
            "recent": np.zeros(classes),
            "observed": np.zeros((raters, classes, classes)),
            "expected": np.zeros((raters, classes, classes)),
        }

    def ratios(self, checks: Checks) -> Floats:
        """(checks, ways): the likelihood of each rating under each way to drift, over that under none."""
        given = self._class(checks.value)
        own, partner = self._personal(checks)
        predicted = self._team(checks) * own * partner
        odds = (predicted / predicted[given, np.arange(len(given))]).T
        ratios = np.empty((len(given), len(self.ways)))
        for category, kernel in enumerate(self._kernels):
            rows = np.flatnonzero(given == category)
            ratios[rows] = np.minimum(odds[rows], 200) @ kernel
        return ratios

    def learn(self, checks: Checks) -> None:
        memory, classes = self.memory, self.classes
        given, against = self._class(checks.value), self._class(checks.against)
        paired = ~checks.anchored
        for name, chosen, first in (
            ("pairs", paired, self._class(np.nan_to_num(checks.others[0]))),
            ("references", checks.anchored, against),
        ):
            counts = np.bincount((first * classes + given)[chosen], minlength=classes**2).reshape(classes, classes)
            memory[name] = memory[name] * np.exp(-counts.sum() / TEAM_MEMORY) + counts
        self._fit_confusion()

        own, partner = self._personal(checks)
        expected = self._team(checks) * partner
        expected /= (expected * own).sum(axis=0)
        row = (checks.rater * classes + against) * classes
        np.add.at(memory["observed"].reshape(-1), row + given, 1.0)
        np.add.at(memory["expected"].reshape(-1), (row + np.arange(classes)[:, None]).ravel(), expected.ravel())
        fading = (1 - 1 / PREVALENCE_MEMORY) ** np.arange(len(given), -1, -1)
        memory["recent"] = memory["recent"] * fading[0] + np.bincount(against, fading[1:], classes)

    def forget(self, rater: int | None) -> None:
        """Make room for a new habit of one rater, or of the team."""
        if rater is None:
            self.memory["pairs"] *= min(1, 50 / (1 + self.memory["pairs"].sum()))
        else:
            self.memory["observed"][rater] = self.memory["expected"][rater] = 0

    def _class(self, value: Floats) -> Ints:
        return value.astype(np.int64) % self.classes

    def _plain(self, error: float) -> Floats:
        table: Floats = error * self._slips + (1 - error) * np.eye(self.classes)
        return table / table.sum(axis=1, keepdims=True)

    def _smoothed(self, counts: Floats) -> Floats:
        error = (counts.sum() - np.trace(counts) + 0.5) / (counts.sum() + 4)
        table = counts + 4 * self.classes * self._plain(error)
        smoothed: Floats = table / table.sum(axis=1, keepdims=True)
        return smoothed

    def _fit_confusion(self) -> None:
        pairs = (self.memory["pairs"] + self.memory["pairs"].T) / 2
        confusion, share = self.memory["confusion"], pairs.sum(axis=1) + 0.1
        for _ in range(4):
            joint = share[:, None] * confusion
            counts = joint * (confusion @ (pairs / (confusion.T @ joint)))
            confusion, share = self._smoothed(counts), counts.sum(axis=1) + 0.1
        self.memory["confusion"] = confusion

    def _team(self, checks: Checks) -> Floats:
        """What a typical rater would give, up to a factor for each check."""
        confusion, against = self.memory["confusion"], self._class(checks.against)
        truth = self._prevalence(against)
        likelihood = np.column_stack([confusion, np.ones(self.classes)])
        for partner, value in zip(checks.partners, checks.others, strict=True):
            truth *= likelihood.take(np.where(partner < 0, self.classes, self._class(np.nan_to_num(value))), axis=1)
        predicted = confusion.T @ truth
        if checks.anchored.any():
            predicted[:, checks.anchored] = self._smoothed(self.memory["references"])[against[checks.anchored]].T
        return predicted

    def _prevalence(self, against: Ints) -> Floats:
        """The true classes' shares just before each check: a moving average, less what slips put into it."""
        growth = (1 - 1 / PREVALENCE_MEMORY) ** -np.arange(len(against), dtype=float)
        seen = np.zeros((self.classes, len(against)))
        seen[against[:-1], np.arange(1, len(against))] = growth[1:]
        seen[:, :1] = self.memory["recent"][:, None]
        seen = np.cumsum(seen, axis=1) / growth + 0.5
        unmixed = np.linalg.inv(0.9 * self.memory["confusion"].T + 0.1 * np.eye(self.classes)) @ seen
        shares: Floats = np.maximum(unmixed, 0.3 * seen)
        return shares

    def _personal(self, checks: Checks) -> tuple[Floats, Floats]:
        """The factors by which the rater's habits, and those of a sole partner, bend each prediction."""
        sole = np.where((checks.partners[1:] < 0).all(axis=0), checks.partners[0], -1)
        present = np.zeros(len(self.memory["observed"]) + 1, dtype=bool)
        present[checks.rater] = present[sole] = True
        raters, seat = np.flatnonzero(present[:-1]), np.cumsum(present) - 1
        observed, expected = self.memory["observed"][raters], self.memory["expected"][raters]

        factor = np.ones((len(raters) + 1, self.classes, self.classes))
        levels = [(self._gap != 0, SKILL_SHRINKAGE)]
        if self.ordered:
            levels += [(self._gap > 0, SIDE_SHRINKAGE), (self._gap < 0, SIDE_SHRINKAGE)]
        for cells, shrinkage in levels:
            due = (expected * factor[:-1])[:, cells].sum(axis=1)
            factor[:-1, cells] *= ((observed[:, cells].sum(axis=1) + shrinkage) / (due + shrinkage))[:, None]
        factor[:-1] *= (observed + CELL_SHRINKAGE) / (expected * factor[:-1] + CELL_SHRINKAGE)

        against = self._class(checks.against)
        own = factor.transpose(2, 0, 1).reshape(self.classes, -1)
        mirrored = factor.transpose(1, 0, 2).reshape(self.classes, -1)
        return (
            own.take(seat[checks.rater] * self.classes + against, axis=1),
            mirrored.take(np.where(sole < 0, len(raters), seat[sole]) * self.classes + against, axis=1),
        )
