"""The second look. The running sums only raise a suspicion; here it must survive every other explanation.

A review refits the model on the ratings before the likely onset, and then asks in turn: is the change large enough,
does it show with no model at all, is it for the worse, and could the whole team or one partner account for it?
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor.drift.checks import Checks, in_hindsight, on_items_of, places_in_groups
from monitor.drift.evidence import contrast, enough
from monitor.drift.findings import Finding, Kind, Way
from monitor.drift.models import Model, is_numeric, new_model
from monitor.drift.stream import Stream, Watch
from monitor.drift.symptoms import Recovery, given_wrongly, spelled_out, symptom
from monitor.stats.ratings import Floats, Ints, Mask

TEAM, REFERENCES = -1, -2  # subjects besides raters: the team against itself, and against the references

MIN_BASELINE = 15  # own checks before an onset
OWN_SAMPLE, TEAM_SAMPLE = 800, 1600  # the latest ratings reviewed; half as many again are drawn from before them
SAME_ITEM = {TEAM: 1.0, REFERENCES: 0.4}  # correlation assumed between the checks of one item

# Log evidence.
MODEL_MARGIN = 0.0
MODEL_FREE_ALLOWANCE = 3.0
AGAINST_TEAM = 4.5
AGAINST_PARTNER = 3.0
WITHOUT_ANY_ONE_RATER = 4.0


@dataclass(frozen=True)
class Suspicion:
    subject: int
    now: int  # position of the last rating that may be used
    entry: float  # prior weight of an onset at any one of the subject's checks


@dataclass(frozen=True)
class Change:
    """The likeliest change of a subject. Arrays have an element for each check under review."""

    checks: Checks
    mine: Mask
    since: Mask
    score: Floats  # log likelihood ratio of the likeliest way to drift
    unit: Ints
    way: Way
    onset: int
    evidence: float


def review(
    stream: Stream, watch: Watch, suspicion: Suspicion, known: Sequence[Finding]
) -> tuple[Finding, Recovery] | float:
    """A finding and the watch for its end, or else the log evidence that is still lacking."""
    checks = _gather(stream, watch, suspicion, known)
    change = _likeliest_change(stream, watch, suspicion, checks)
    if change is None:
        return 2.0
    mine, since = change.mine, change.since
    bar = enough(watch) - math.log(suspicion.entry)
    unit_size = mine.sum() / len(np.unique(change.unit[mine]))
    loss = np.abs(checks.value - checks.against) if watch.scale.level != "nominal" else checks.value != checks.against
    lacking = max(
        bar + MODEL_MARGIN - change.evidence,
        bar - MODEL_FREE_ALLOWANCE - math.log(unit_size) - contrast(change.score[mine], change.unit[mine], since[mine]),
    )
    if lacking > 0:
        return lacking
    if loss[mine & since].mean() <= loss[mine & ~since].mean():
        return 2.0  # a newcomer who falls into line has changed, but not drifted
    if suspicion.subject < 0:
        return _team_verdict(stream, watch, suspicion, change, loss.astype(float))
    return _rater_verdict(watch, suspicion, change)


def checks_of(subject: int, checks: Checks, stream: Stream) -> Mask:
    if subject == TEAM:
        return ~checks.anchored & ~stream.calibration[checks.own]
    own: Mask = checks.anchored if subject == REFERENCES else checks.rater == subject
    return own


def _gather(stream: Stream, watch: Watch, suspicion: Suspicion, known: Sequence[Finding]) -> Checks:
    """A bounded sample of the subject's checks and the team's, without the work of raters known to have drifted."""
    end, subject = suspicion.now + 1, suspicion.subject
    rater, item = stream.rater[:end], stream.item[:end]
    anchored, first = ~np.isnan(stream.reference[:end]), ~stream.repeat[:end]
    usable, start = np.ones(end, dtype=bool), 0
    for moment, whose in watch.resets:
        if moment <= stream.moment[suspicion.now] and whose in (None, subject):
            start = max(start, int(np.searchsorted(stream.moment, moment)))
    for finding in known:
        if finding.kind in ("rater_drift", "pair_drift"):
            span = slice(finding.onset, finding.recovered)
            if finding.is_open and finding.rater is not None and _is_mainstay(stream, finding.rater, subject, end):
                start = max(start, finding.detected)  # nobody else to compare with: take them as they are now
            else:
                usable[span] &= rater[span] != finding.rater
        elif finding.recovered is not None and subject == subject_of(finding):
            usable[finding.onset : finding.recovered] = False
    checked = usable & (anchored | (first & (np.bincount(item, usable & first)[item] > 1)))
    checked[:start] = False

    own = checked & (rater == subject if subject >= 0 else anchored if subject == REFERENCES else ~anchored)
    wanted = np.zeros(end, dtype=bool)
    wanted[_sample(own, OWN_SAMPLE if subject >= 0 else TEAM_SAMPLE)] = True
    wanted[_sample(checked, TEAM_SAMPLE)] = True
    return in_hindsight(stream, usable, np.flatnonzero(wanted), numeric=is_numeric(watch.scale))


def subject_of(finding: Finding) -> int | None:
    """Whose running sums raised a finding, if any did."""
    if finding.kind in ("rater_drift", "pair_drift") and finding.way != Way("noisier") or finding.kind == "rater_drift":
        return finding.rater
    if finding.kind in ("team_drift", "team_agreement_fall", "pair_drift") and finding.yardstick != "earlier":
        return REFERENCES if finding.yardstick == "reference" else TEAM
    return None


def _is_mainstay(stream: Stream, rater: int, subject: int, end: int) -> bool:
    """Whether nearly all of the subject's recent checks would be lost without this rater."""
    item, who = stream.item[:end], stream.rater[:end]
    if subject < 0:
        return False
    count = np.bincount(item, ~stream.repeat[:end])
    recent = np.flatnonzero((who == subject) & (count[item] > 1))[-200:]
    lost = on_items_of(stream, np.flatnonzero(who == rater), end)[recent] & (count[item[recent]] == 2)
    return bool(len(recent)) and (lost & np.isnan(stream.reference[recent])).mean() > 0.9


def _sample(chosen: Mask, latest: int) -> Ints:
    position = np.flatnonzero(chosen)
    earlier = position[:-latest]
    if len(earlier) > latest // 2:
        # Evenly spread, but off any fixed stride, which could meet the same rater every time.
        spread = (np.arange(latest // 2) * (1 + 5**0.5) / 2) % 1
        earlier = earlier[(spread * len(earlier)).astype(np.int64)]
    return np.concatenate([earlier, position[-latest:]])


def _likeliest_change(stream: Stream, watch: Watch, suspicion: Suspicion, checks: Checks) -> Change | None:
    mine = checks_of(suspicion.subject, checks, stream)
    index = np.flatnonzero(mine)
    if len(index) <= MIN_BASELINE + 1:
        return None
    # A calibration item rated again in a later round is a new observation.
    order, place = places_in_groups(stream.item[checks.own] * (checks.rater.max() + 1) + checks.rater)
    sitting = np.empty_like(place)
    sitting[order] = place
    weight = np.ones(len(index))
    if suspicion.subject < 0:
        occasion = (stream.item[checks.own] * (sitting.max() + 1) + sitting)[index]
        _, group, count = np.unique(occasion, return_inverse=True, return_counts=True)
        weight = 1 / (1 + SAME_ITEM[suspicion.subject] * (count[group] - 1))

    start = max(MIN_BASELINE, len(index) // 2)
    for _ in range(2):
        model = _fitted(watch, checks, int(index[start]))
        ratios = model.ratios(checks)
        gains = np.log(ratios[index]) * weight[:, None]
        tails = np.cumsum(gains[::-1], axis=0)[::-1][MIN_BASELINE:] + np.log(model.prior)
        best_start, best_way = np.unravel_index(tails.argmax(), tails.shape)
        start = MIN_BASELINE + int(best_start)
    support = np.cumsum(np.exp(tails - tails.max()).sum(axis=1) * weight[MIN_BASELINE:])
    return Change(
        checks=checks,
        mine=mine,
        since=np.arange(len(checks)) >= index[start],
        score=np.log(ratios[:, best_way]),
        unit=checks.unit * (sitting.max() + 1) + sitting,
        way=model.ways[best_way],
        onset=int(checks.own[index[MIN_BASELINE + np.searchsorted(support, support[-1] / 2)]]),
        evidence=float(tails.max() + np.log(support[-1])),
    )


def _fitted(watch: Watch, checks: Checks, count: int) -> Model:
    """A model of the first `count` checks. Two passes over halves let partners share the blame for a habit."""
    model = new_model(watch.scale, int(max(checks.rater.max(), checks.partners.max())) + 1)
    for part in (slice(0, count // 2), slice(count // 2, count)):
        model.learn(checks.take(part))
    return model


def _rater_verdict(watch: Watch, suspicion: Suspicion, change: Change) -> tuple[Finding, Recovery] | float:
    checks, rater = change.checks, suspicion.subject
    mine, theirs = change.mine & change.since, ~change.mine & change.since

    # If the items changed, other raters show the same symptom. Those on other items are the cleaner witnesses.
    apart = theirs & ~checks.involve(rater)
    compared = mine | (apart if apart.sum() >= mine.sum() / 2 else theirs)
    if compared.sum() > mine.sum():
        lacking = AGAINST_TEAM - contrast(change.score[compared], change.unit[compared], mine[compared])
        if lacking > 0:
            return lacking

    # If a partner moved, the symptom shows in all who meet that partner, and never without them.
    beside = checks.partners[:, mine]
    blame = np.bincount(beside[beside >= 0], np.broadcast_to(change.score[mine], beside.shape)[beside >= 0], 1)
    for partner in np.argsort(-blame, kind="stable")[:2].tolist():
        if blame[partner] <= 0:
            break
        met = (checks.partners == partner).any(axis=0)
        if (mine & ~met).sum() + (theirs & met).sum() < 0.05 * mine.sum():
            return _finding("pair_drift", watch, suspicion, change, rater, partner)
        lacking = AGAINST_PARTNER - (change.score[mine & ~met].sum() - change.score[theirs & met].sum())
        if lacking > 0:
            return min(float(lacking), 2.0)
    return _finding("rater_drift", watch, suspicion, change, rater)


def _team_verdict(
    stream: Stream, watch: Watch, suspicion: Suspicion, change: Change, loss: Floats
) -> tuple[Finding, Recovery] | float:
    checks, mine = change.checks, change.mine
    recent = checks.take(mine & change.since)
    raters = np.unique(np.concatenate([recent.rater, recent.partners[recent.partners >= 0]]))
    if len(raters) < 2:
        return 4.0

    # One rater's drift must not pass for the team's. A master who is in every pair cannot be left out.
    master = None
    for rater in np.argsort(-np.bincount(recent.rater, change.score[mine & change.since]))[:3].tolist():
        rest = mine & (checks.rater != rater) & (checks.partners[0] != rater)
        if suspicion.subject == TEAM and (rest & change.since).sum() < 0.05 * len(recent):
            master = rater
            continue
        lacking = WITHOUT_ANY_ONE_RATER - contrast(change.score[rest], change.unit[rest], change.since[rest])
        if lacking > 0:
            return lacking

    if suspicion.subject == REFERENCES:
        same_items = stream.repeat[recent.own].mean() > 0.5
        moved = change.way.manner != "noisier" or same_items
        return _finding("team_drift" if moved else "team_agreement_fall", watch, suspicion, change)
    lacking = WITHOUT_ANY_ONE_RATER - contrast(loss[mine], change.unit[mine], change.since[mine])
    if lacking > 0:
        return lacking
    change = replace(change, way=Way("noisier"))
    if len(raters) == 2:
        return _finding("pair_drift", watch, suspicion, change, int(raters[0]), int(raters[1]))
    return _finding("team_agreement_fall", watch, suspicion, change, None, master)


def _finding(
    kind: Kind, watch: Watch, suspicion: Suspicion, change: Change, rater: int | None = None, partner: int | None = None
) -> tuple[Finding, Recovery] | float:
    checks = change.checks
    recent = checks.take(change.mine & change.since)
    way = spelled_out(change.way, recent, watch.scale)
    part, applies = symptom(way, checks.value, checks.against, watch.scale)
    before, after = change.mine & applies & ~change.since, change.mine & applies & change.since
    if not before.any() or not after.any():
        return 2.0
    finding = Finding(
        kind,
        rater,
        change.onset,
        suspicion.now,
        partner,
        categories=given_wrongly(way, recent, watch.scale),
        evidence=change.evidence + math.log(suspicion.entry),
        way=way,
        yardstick="reference" if recent.anchored.all() else "raters",
        before=float(part[before].mean()),
        after=float(part[after].mean()),
        ratings=int(after.sum()),
    )
    return finding, Recovery.of(finding.before, part[after], change.unit[after])
