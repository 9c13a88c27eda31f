"""The second look. The running sums only raise a suspicion; here it must survive every other explanation.

Is the change large enough? Does it show with no model at all, and beyond one cluster? Could the whole team, or one
partner, account for it? Is it for the worse?
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor.drift.evidence import contrast, enough
from monitor.drift.findings import Finding, Kind, Way
from monitor.drift.models import is_numeric
from monitor.drift.onset import Change, likeliest_change
from monitor.drift.sample import sample
from monitor.drift.stream import Stream, Watch
from monitor.drift.subjects import REFERENCES, TEAM
from monitor.drift.symptoms import Recovery, given_wrongly, spelled_out, symptom
from monitor.stats.ratings import Floats, Mask

# In natural log units of evidence. They are set by simulation, and benchmarks/drift.py measures what they give.
OVERSHOOT_OF_CATEGORIES = 1.2  # Ville's bound is loose where sums cross the bar in jumps and other tests must pass too
OVERSHOOT_OF_MEASUREMENTS = 0.5
TEAM_MARGIN = 1.0  # the team's evidence is a maximum over onsets, not a mixture
MODEL_FREE_ALLOWANCE = 4.1  # the model-free test only has to confirm
ITEMS_OF_CLUSTERS = 1.5
BEYOND_ONE_UNIT = 5.0
AGAINST_TEAM = 4.8
CLEAR_FALL = 9.0  # evidence of a team-wide fall, past which a rater must stand out from the team that much more
AGAINST_PARTNER = 3.5
WITHOUT_ANY_ONE_RATER = 3.5
AGAINST_NOISE = 2.0
WORTH_ANOTHER_LOOK, HOPELESS = 2.0, 5.0  # said to be lacking: the change is real, or there is nothing to measure

SETTLED_BASELINE = 200  # checks

Verdict = tuple[Finding, Recovery] | float  # a finding and the watch for its end, or else the evidence still lacking


@dataclass(frozen=True)
class Suspicion:
    subject: int
    now: int  # position of the last rating that may be used
    entry: float  # prior weight of an onset at any one of the subject's checks


def review(stream: Stream, watch: Watch, suspicion: Suspicion, known: Sequence[Finding]) -> Verdict:
    checks = sample(stream, watch, suspicion.subject, suspicion.now + 1, known)
    change = likeliest_change(stream, watch, suspicion.subject, checks)
    return HOPELESS if change is None else _Review(stream, watch, suspicion, change).verdict()


class _Review:
    def __init__(self, stream: Stream, watch: Watch, suspicion: Suspicion, change: Change) -> None:
        self.stream, self.watch, self.suspicion, self.change = stream, watch, suspicion, change
        self.bar = enough(watch) - math.log(suspicion.entry)
        self.before, self.after = change.mine & ~change.since, change.mine & change.since
        gap = np.abs(change.checks.value - change.checks.against)
        self.loss: Floats = (
            np.sign(gap) if watch.scale.level == "nominal" else np.minimum(gap, np.quantile(gap, 0.98) or np.inf)
        )

    def verdict(self) -> Verdict:
        change, subject = self.change, self.suspicion.subject
        clusters = np.count_nonzero(np.bincount(change.unit[change.mine]))
        unit_size = change.mine.sum() / clusters if self.stream.cluster is not None else 1
        largest = np.bincount(change.unit[self.after], change.score[self.after]).max() if subject >= 0 else 0
        lacking = max(
            self.bar + self._margin(unit_size) - change.evidence,
            self.bar - MODEL_FREE_ALLOWANCE - self._model_free_evidence(unit_size),
            BEYOND_ONE_UNIT - (change.evidence * change.unevenness - float(largest)),
        )
        if lacking > 0:
            return lacking
        return self._of_team() if subject < 0 else self._of_rater(subject)

    def _model_free_evidence(self, unit_size: float) -> float:
        change = self.change
        score, since = change.even_score[change.mine], change.since[change.mine]
        by_unit = contrast(score, change.unit[change.mine], since)
        if unit_size < 2:
            return by_unit
        # A dozen clusters hold little evidence however plain the change, so their items may speak too, at a discount.
        by_item = contrast(score, change.item[change.mine], since) / change.unevenness - ITEMS_OF_CLUSTERS
        return max(by_unit + 0.85 * math.log(unit_size), min(by_item, 3 * by_unit))

    def _margin(self, unit_size: float) -> float:
        if self.suspicion.subject < 0:
            return TEAM_MARGIN * (self.suspicion.subject == TEAM)
        overshoot = OVERSHOOT_OF_MEASUREMENTS if is_numeric(self.watch.scale) else OVERSHOOT_OF_CATEGORIES
        # A rater's habits are least known at the start, and in a crowd most raters never get past it.
        return 0.7 * math.log(max(1, SETTLED_BASELINE / self.before.sum())) - overshoot * (unit_size < 2)

    def _of_rater(self, rater: int) -> Verdict:
        change, checks, mine = self.change, self.change.checks, self.after
        # If the items changed, others show the same symptom. Those on other items are the cleaner witnesses.
        involved = checks.involve(rater)
        apart = ~involved & (checks.at >= np.quantile(checks.at[mine], 0.03))
        theirs = apart | (~change.mine & np.isin(change.item, change.item[mine]))
        if theirs.any():
            # Coders who all meet one master are like each other; the master's checks mirror theirs.
            partners = np.bincount(checks.partners[0, mine] + 1)
            alike = (checks.rater != partners.argmax() - 1) | (partners.max() < 0.9 * partners.sum())
            is_apart = (apart & alike).sum() >= mine.sum() / 2
            earlier = (~involved & alike if is_apart else ~change.mine) & ~theirs & ~change.since
            lacking = self._lacking_against_team(apart & alike if is_apart else theirs, earlier)
            if lacking > 0:
                return min(lacking, WORTH_ANOTHER_LOOK)

        # If a partner moved, the symptom shows in all who meet that partner, and never without them.
        beside = checks.partners[:, mine]
        blame = np.bincount(beside[beside >= 0], np.broadcast_to(change.score[mine], beside.shape)[beside >= 0], 1)
        for partner in np.argsort(-blame, kind="stable")[:2].tolist():
            if blame[partner] <= 0:
                break
            met = (checks.partners == partner).any(axis=0)
            if self._is_closed_pair(rater, partner):
                return self._finding("pair_drift", rater, partner)
            lacking = AGAINST_PARTNER - (change.score[mine & ~met].sum() - change.score[theirs & met].sum())
            if lacking > 0:
                return min(float(lacking), WORTH_ANOTHER_LOOK)
        return self._finding("rater_drift", rater)

    def _lacking_against_team(self, witnesses: Mask, earlier: Mask) -> float:
        """The rater must stand out from the witnesses more than before, and the more so if the team has slipped."""
        change = self.change
        score, needed = change.score, AGAINST_TEAM + float(np.logaddexp(0, self._fall_anywhere() - CLEAR_FALL))
        if earlier.any():
            score = score - self.after * max(0.0, score[self.before].mean() - score[earlier].mean())
        compared = self.after | witnesses
        found = contrast(score[compared], change.item[compared], self.after[compared]) / change.unevenness
        return min(self.bar, needed) - found

    def _is_closed_pair(self, rater: int, partner: int) -> bool:
        """Whether the two have met next to nobody else, and no reference, throughout the review."""
        checks = self.change.checks
        lately = checks.at >= checks.at[self.change.mine][-4 * self.after.sum() - 100 :].min()
        either = lately & (checks.involve(rater) | checks.involve(partner))
        alone = checks.involve(rater) & checks.involve(partner) & ((checks.partners >= 0).sum(axis=0) == 1)
        return bool(alone[either].mean() > 0.97)

    def _fall_anywhere(self) -> float:
        """The evidence that disagreement rose across the whole team, at whatever point fits best."""
        order = np.argsort(self.change.checks.at, kind="stable")
        loss, later = self.loss[order], np.arange(len(order), 0, -1)
        rise = np.cumsum((loss - loss.mean())[::-1])[::-1] / np.sqrt((later + 10) * (len(loss) - later + 10))
        return contrast(loss, self.change.unit[order], np.arange(len(loss)) >= rise.argmax())

    def _of_team(self) -> Verdict:
        change, checks, subject = self.change, self.change.checks, self.suspicion.subject
        recent = checks.take(self.after)
        raters = np.union1d(recent.rater, recent.partners[recent.partners >= 0]).tolist()
        if len(raters) < 2:
            return HOPELESS

        # One rater's drift must not pass for the team's. A master who is in every pair cannot be left out.
        master = None
        pairs = np.concatenate([recent.rater, np.where(recent.anchored, recent.rater, recent.partners[0])])
        blame = np.bincount(pairs, np.tile(change.score[self.after] - change.score[self.before].mean(), 2))
        for rater in np.argsort(-blame, kind="stable")[:3].tolist():
            rest = change.mine & (checks.rater != rater) & (checks.partners[0] != rater)
            if subject == TEAM and (rest & change.since).sum() < 0.05 * len(recent):
                master = rater
            elif (found := contrast(change.score[rest], change.unit[rest], change.since[rest])) < WITHOUT_ANY_ONE_RATER:
                return WITHOUT_ANY_ONE_RATER - found

        if subject == REFERENCES:
            # Harder items also part from their references, but in every direction, and never the same items again.
            if change.evidence - change.noise_evidence >= AGAINST_NOISE or self.stream.repeat[recent.own].mean() > 0.5:
                return self._finding("team_drift")
            if not checks.anchored[change.since].all():
                return WORTH_ANOTHER_LOOK  # the raters' agreement with each other will tell of that
        found = contrast(self.loss[change.mine], change.unit[change.mine], change.since[change.mine])
        if found < WITHOUT_ANY_ONE_RATER:
            return WITHOUT_ANY_ONE_RATER - found
        self.change = replace(change, way=Way("noisier"))
        if len(raters) == 2 and subject == TEAM:
            return self._finding("pair_drift", *raters)
        return self._finding("team_agreement_fall", None, master)

    def _finding(self, kind: Kind, rater: int | None = None, partner: int | None = None) -> Verdict:
        change, checks, scale = self.change, self.change.checks, self.watch.scale
        value, against = checks.value[self.after], checks.against[self.after]
        way = spelled_out(change.way, value, against, scale)
        part, applies = symptom(way, checks.value, checks.against, scale)
        before, after = part[self.before & applies], part[self.after & applies]
        if not len(before) or not len(after) or not self._is_for_the_worse(way, before, after):
            return WORTH_ANOTHER_LOOK
        finding = Finding(
            kind,
            rater,
            change.onset,
            self.suspicion.now,
            partner,
            categories=given_wrongly(way, value, against, scale),
            evidence=change.evidence + math.log(self.suspicion.entry),
            way=way,
            yardstick="reference" if checks.anchored[self.after].all() else "raters",
            before=float(before.mean()),
            after=float(after.mean()),
            ratings=len(after),
        )
        return finding, Recovery.of(finding.before, after, change.unit[self.after & applies])

    def _is_for_the_worse(self, way: Way, before: Floats, after: Floats) -> bool:
        """A newcomer who falls into line with the team has changed, but not drifted."""
        if way.manner in ("noisier", "defaults", "confuses"):
            earlier, later = self.loss[self.before], self.loss[self.after]
            no_better = later.mean() >= earlier.mean() - earlier.std() / math.sqrt(len(later))
            return bool(no_better and after.mean() > before.mean())
        sign = 1 if way.manner in ("higher", "extreme") else -1
        beyond, shift = sign * after.mean(), sign * (after.mean() - before.mean())
        return bool(shift > 0 and beyond > max(shift / 4, 2.5 * after.std() / math.sqrt(len(after))))
