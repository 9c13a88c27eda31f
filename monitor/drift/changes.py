"""Watches every rater, and the team, for a change: running sums that call for a review when they grow large."""

import numpy as np

from monitor.drift.checks import Checks
from monitor.drift.evidence import accumulate, enough, onset_prior
from monitor.drift.findings import Finding
from monitor.drift.ledger import Ledger
from monitor.drift.models import new_model
from monitor.drift.review import REFERENCES, TEAM, Suspicion, checks_of, review, subject_of
from monitor.drift.stream import Stream, Watch
from monitor.drift.symptoms import symptom
from monitor.stats.ratings import Floats, Ints

EARLY_REVIEW = 4.0  # log evidence; a review sees more than the running sums do, so it starts before they are full
TEAM_SHARE = 0.2  # of the prior weight that the raters have between them, for each of the two team subjects
REFERENCES_HALF_SPENT = 300
TEAM_STEPS = 256  # at most, in a block: a change of the whole team shows in a sample
AFTER_A_FALL = 300.0  # once agreement has fallen, the references only have to tell why


class Changes:
    """Rows of `sums` are the two team subjects and then the raters."""

    def __init__(self, stream: Stream, watch: Watch, ledger: Ledger, raters: int) -> None:
        self.stream, self.watch, self.ledger = stream, watch, ledger
        self.model = new_model(watch.scale, raters)
        self.memory = {"sums": np.zeros((raters - REFERENCES, len(self.model.ways))), "seen": np.zeros(2)}

    def advance(self, block: Checks, size: int) -> None:
        """Take a block of checks that will have `size` of them when complete."""
        self._watch_for_recovery(block)
        step, subject, entry = self._steps(block, size)
        ratios = self.model.ratios(block)
        sums = accumulate(self.memory["sums"], subject - REFERENCES, ratios[step], entry, self.model.prior)

        bar = enough(self.watch) - EARLY_REVIEW
        raised: dict[int, float] = {}
        suspect = np.flatnonzero(sums >= bar)
        for index in suspect[np.argsort(step[suspect], kind="stable")].tolist():
            who = int(subject[index])
            if sums[index] < bar + raised.get(who, 0) or self._is_known(who):
                continue
            suspicion = Suspicion(who, int(block.at[step[index]]), float(entry[index]))
            verdict = review(self.stream, self.watch, suspicion, self.ledger.findings)
            if isinstance(verdict, tuple):
                self.ledger.add(*verdict)
            else:
                raised[who] = sums[index] - bar + float(np.clip(0.6 * verdict, 0.3, 3))
        for who, excess in raised.items():
            self.memory["sums"][who - REFERENCES] *= np.exp(-excess)

    def settle(self, block: Checks) -> None:
        """Learn from a complete block."""
        for finding in self.ledger.findings:
            who = subject_of(finding)
            if who is not None and max(finding.detected, finding.recovered or 0) >= block.at[0]:
                self.restart(who)
        self.model.learn(block)
        self.memory["seen"] += [len(block), block.anchored.sum()]

    def restart(self, subject: int) -> None:
        self.memory["sums"][subject - REFERENCES] = 0
        if subject != REFERENCES:
            self.model.forget(None if subject == TEAM else subject)

    def _steps(self, block: Checks, size: int) -> tuple[Ints, Ints, Floats]:
        """For each step of the sums: its check, its subject, and the prior weight of an onset there."""
        seen, anchors_seen = self.memory["seen"]
        stride = -(-size // (2 * TEAM_STEPS))
        team = np.flatnonzero(checks_of(TEAM, block, self.stream) & (block.rank > 0) & (block.rank < 3))[::stride]
        anchors = np.flatnonzero(block.anchored)
        entry = onset_prior(seen + np.arange(len(block)))
        anchor_entry = TEAM_SHARE * onset_prior(anchors_seen + np.arange(len(anchors)), REFERENCES_HALF_SPENT)
        if self.ledger.open("team_agreement_fall"):
            anchor_entry *= AFTER_A_FALL
        return (
            np.concatenate([np.arange(len(block)), team, anchors]),
            np.concatenate([block.rater, np.full(len(team), TEAM), np.full(len(anchors), REFERENCES)]),
            np.concatenate([entry, 2 * TEAM_SHARE * entry[team], anchor_entry]),
        )

    def _is_known(self, subject: int) -> bool:
        def covers(finding: Finding) -> bool:
            if finding.kind == "pair_drift":
                return subject in (finding.rater, finding.partner, TEAM)
            return subject == subject_of(finding) or (subject == TEAM and finding.kind == "team_drift")

        return any(finding.is_open and covers(finding) for finding in self.ledger.findings)

    def _watch_for_recovery(self, block: Checks) -> None:
        for index, recovery in list(self.ledger.recoveries.items()):
            finding = self.ledger.findings[index]
            who = subject_of(finding)
            if who is None or finding.way is None:
                continue
            own = np.flatnonzero(checks_of(who, block, self.stream) & (block.own > finding.detected))
            part, applies = symptom(finding.way, block.value[own], block.against[own], self.watch.scale)
            shown = recovery.advance(part[applies])
            if shown is not None:
                self.ledger.close(finding, int(block.at[own[applies][shown]]))
