"""A subject's likeliest change, in hindsight: when it began, which way it went, and the evidence for it."""

from dataclasses import dataclass

import numpy as np

from monitor.drift.checks import Checks, places_in_groups
from monitor.drift.findings import Way
from monitor.drift.models import Model, new_model
from monitor.drift.stream import Stream, Watch
from monitor.drift.subjects import REFERENCES, TEAM, checks_of
from monitor.stats.arrays import distinct
from monitor.stats.ratings import Floats, Ints, Mask

MIN_BASELINE = 15  # own checks before an onset
SAME_ITEM = {TEAM: 1.0, REFERENCES: 0.4}  # correlation assumed between the checks of one item
SPELL = 12  # checks of a rater that may share a good or a bad hour, where no clusters are declared
SPELL_NOISE = 0.3  # by how much chance alone makes spells look uneven


@dataclass(frozen=True)
class Change:
    """Arrays have an element for each check under review. Evidence is a log likelihood ratio."""

    checks: Checks
    mine: Mask
    since: Mask
    score: Floats  # the evidence of each check for the likeliest way to drift
    item: Ints  # an item that is rated again in a later round counts anew, here and in `unit`
    unit: Ints
    way: Way
    onset: int
    evidence: float  # over all ways and onsets, and already divided by `unevenness`
    unevenness: float  # how much more the scores of clusters or spells vary than independent checks would
    noise_evidence: float  # for mere noise alone


def likeliest_change(stream: Stream, watch: Watch, subject: int, checks: Checks) -> Change | None:
    mine = checks_of(subject, checks, stream)
    index = np.flatnonzero(mine)
    if len(index) <= MIN_BASELINE + 1:
        return None
    sitting = _places(stream.item[checks.own] * (checks.rater.max() + 1) + checks.rater)
    item, unit = (distinct(key * (sitting.max() + 1) + sitting)[1] for key in (stream.item[checks.own], checks.unit))
    weight = 1 / (1 + SAME_ITEM.get(subject, 0) * (np.bincount(item[index])[item[index]] - 1))

    def tails_of(scores: Floats) -> tuple[Floats, int, int]:
        tails = np.cumsum((scores[index] * weight[:, None])[::-1], axis=0)[::-1][MIN_BASELINE:] + np.log(model.prior)
        start, way = np.unravel_index(tails.argmax(), tails.shape)
        return tails, int(index[MIN_BASELINE + start]), int(way)

    # Fitted on all checks, a model explains part of the change away; fitted up to the onset, it takes a lucky
    # baseline for the truth. The mean of the two is near the Bayes factor that allows for the baseline's uncertainty.
    model = _fitted(watch, checks)
    scores = np.log(model.ratios(checks))
    scores += np.log(_fitted(watch, checks.take(slice(tails_of(scores)[1])), checks).ratios(checks))
    tails, start, way = tails_of(scores / 2)

    odds = np.exp(tails - tails.max()) * weight[MIN_BASELINE:, None]
    support, since = np.cumsum(odds.sum(axis=1)), np.arange(len(checks)) >= start
    steady = ~since if subject < 0 else ~(since & checks.involve(subject))
    unevenness = _unevenness(
        scores[steady, way], checks.rater[steady], None if stream.cluster is None else unit[steady]
    )
    noise = odds[:, [each.manner == "noisier" for each in model.ways]].sum()
    return Change(
        checks=checks,
        mine=mine,
        since=since,
        score=scores[:, way] / 2,
        item=item,
        unit=unit,
        way=model.ways[way],
        onset=int(checks.own[index[MIN_BASELINE + np.searchsorted(support, support[-1] / 2)]]),
        evidence=float(tails.max() + np.log(support[-1])) / unevenness,
        unevenness=unevenness,
        noise_evidence=float(tails.max() + np.log(noise + 1e-300)) / unevenness,
    )


def _fitted(watch: Watch, checks: Checks, applied_to: Checks | None = None) -> Model:
    """Learning by halves lets two partners settle which of them a habit belongs to."""
    everyone = applied_to or checks
    model = new_model(watch.scale, int(max(everyone.rater.max(), everyone.partners.max())) + 1)
    for half in (slice(len(checks) // 2), slice(len(checks) // 2, None)):
        model.learn(checks.take(half))
    return model


def _unevenness(score: Floats, rater: Ints, cluster: Ints | None) -> float:
    """The design effect of the scores."""
    group = _places(rater) // SPELL if cluster is None else cluster
    score = score - score.mean()
    sums = np.bincount(distinct(group * (rater.max() + 1) + rater)[1], score)
    return max(1.0, float(sums @ sums / (score @ score + 1e-12)) - SPELL_NOISE * (cluster is None))


def _places(group: Ints) -> Ints:
    order, place = places_in_groups(group)
    places = np.empty_like(place)
    places[order] = place
    return places
