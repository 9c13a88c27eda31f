"""The second look. The running sums only raise a suspicion; here it must prove real before anyone is blamed.

Is the change large enough? Does it show with no model at all, and beyond one cluster?
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor.drift.blame import HOPELESS, WORTH_ANOTHER_LOOK, blame_rater, blame_team
from monitor.drift.evidence import contrast, enough
from monitor.drift.findings import Finding, Way
from monitor.drift.models import is_numeric
from monitor.drift.onset import Change, likeliest_change
from monitor.drift.sample import sample
from monitor.drift.statement import Statement, state
from monitor.drift.stream import Stream, Watch
from monitor.drift.subjects import TEAM

# In natural log units of evidence. They are set by simulation, and benchmarks/drift.py measures what they give.
OVERSHOOT_OF_CATEGORIES = 1.2  # Ville's bound is loose where sums cross the bar in jumps and other tests must pass too
OVERSHOOT_OF_MEASUREMENTS = 0.5
OVERSHOOT_OF_PANELS = 0.2  # with several partners or references, the test of blame stops fewer false leads
TEAM_MARGIN = 1.0  # the team's evidence is a maximum over onsets, not a mixture
MODEL_FREE_ALLOWANCE = 4.1  # the model-free test only has to confirm
ITEMS_OF_CLUSTERS = 1.5
FEWER_ONSETS = 0.85  # times the log size of a cluster: a test of whole clusters has that many fewer onsets to try
BEYOND_ONE_UNIT = 5.0

SETTLED_BASELINE = 200  # checks

Verdict = Statement | float  # or else the evidence still lacking


@dataclass(frozen=True)
class Suspicion:
    subject: int
    now: int  # position of the last rating that may be used
    entry: float  # prior weight of an onset at any one of the subject's checks


def review(stream: Stream, watch: Watch, suspicion: Suspicion, known: Sequence[Finding]) -> Verdict:
    subject, bar = suspicion.subject, enough(watch) - math.log(suspicion.entry)
    change = likeliest_change(stream, watch, subject, sample(stream, watch, subject, suspicion.now + 1, known))
    if change is None:
        return HOPELESS

    clusters = np.count_nonzero(np.bincount(change.unit[change.mine]))
    unit_size = change.mine.sum() / clusters if stream.cluster is not None else 1
    largest = np.bincount(change.unit[change.after], change.score[change.after]).max() if subject >= 0 else 0
    lacking = max(
        bar + _margin(change, subject, unit_size, numeric=is_numeric(watch.scale)) - change.evidence,
        bar - MODEL_FREE_ALLOWANCE - _model_free_evidence(change, unit_size),
        BEYOND_ONE_UNIT - (change.evidence * change.unevenness - float(largest)),
    )
    if lacking > 0:
        return lacking

    if subject < 0:
        blame = blame_team(change, subject, stream)
    else:
        after_a_fall = any(finding.kind == "team_agreement_fall" and finding.is_open for finding in known)
        blame = blame_rater(change, subject, bar, watch.variables, after_a_fall=after_a_fall)
    if not isinstance(blame, tuple):
        return blame
    if subject < 0 and blame.kind != "team_drift":
        change = replace(change, way=Way("noisier"))
    return state(change, watch.scale, suspicion.now, *blame) or WORTH_ANOTHER_LOOK


def _model_free_evidence(change: Change, unit_size: float) -> float:
    score, since = change.even_score[change.mine], change.since[change.mine]
    by_unit = contrast(score, change.unit[change.mine], since)
    if unit_size < 2:
        return by_unit
    # A dozen clusters hold little evidence however plain the change, so their items may speak too, at a discount.
    by_item = contrast(score, change.item[change.mine], since) / change.unevenness - ITEMS_OF_CLUSTERS
    return max(by_unit + FEWER_ONSETS * math.log(unit_size), min(by_item, 3 * by_unit))


def _margin(change: Change, subject: int, unit_size: float, *, numeric: bool) -> float:
    if subject < 0:
        return (TEAM_MARGIN - FEWER_ONSETS * math.log(max(1, unit_size / 2))) * (subject == TEAM)
    overshoot = OVERSHOOT_OF_MEASUREMENTS if numeric else OVERSHOOT_OF_CATEGORIES
    if change.checks.between()[change.after].mean() < 0.5:
        overshoot = OVERSHOOT_OF_PANELS
    # A rater's habits are least known at the start, and in a crowd most raters never get past it.
    return 0.7 * math.log(max(1, SETTLED_BASELINE / change.before.sum())) - overshoot * (unit_size < 2)
