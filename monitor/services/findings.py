"""Running the drift detector on a timeline, and telling its findings in names, dates and causes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from monitor.drift import findings as detected
from monitor.drift.detector import detect
from monitor.drift.stream import Axis, Stream, Watch
from monitor.drift.wording import describe, describe_remeasured
from monitor.services.grouping import first_seen
from monitor.services.timeline import Timeline, time_of
from monitor.stats.arrays import selection

TITLES = {
    "rater_drift": "Rater drift",
    "team_drift": "The whole team drifted",
    "self_drift": "Departs from own earlier ratings",
    "pair_drift": "A pair diverged",
    "team_agreement_fall": "Agreement fell across the team",
    "below_target": "Below target",
    "copied_work": "Implausibly close agreement",
    "unchecked": "Work not checked lately",
    "case_mix": "The case mix changed",
    "round_failed": "Calibration round failed",
    "round_overdue": "Calibration round overdue",
}
NOTE_KINDS = ("case_mix",)  # worth knowing, and nobody's fault
SENTENCES_A_MESSAGE = 3


@dataclass(frozen=True)
class Finding:
    """`onset` and `detected_at` are times of ratings, so None where the ratings have none; `since` says it in words."""

    kind: str
    variable: str
    rater: str | None
    partner: str | None
    message: str
    since: str
    axis: Axis
    onset_moment: int
    detected_moment: int
    recovered_moment: int | None = None
    ended_moment: int | None = None  # when the drift was over, which is before recovery could be shown
    categories: tuple[str, ...] = ()  # those that the rater now gives wrongly
    remeasured: str | None = None  # a second sentence, once the drift has been measured on more ratings

    @property
    def onset(self) -> datetime | None:
        return self._time(self.onset_moment)

    @property
    def detected_at(self) -> datetime | None:
        return self._time(self.detected_moment)

    @property
    def recovered_at(self) -> datetime | None:
        return self._time(self.recovered_moment)

    @property
    def raters(self) -> list[str]:
        """Whom it is about: nobody for the team, one rater, or a pair."""
        return [name for name in (self.rater, self.partner) if name] if self.rater else []

    def overlaps(self, onset: int, recovered: int | None) -> bool:
        ends_after = self.recovered_moment is None or onset <= self.recovered_moment
        return ends_after and (recovered is None or self.onset_moment <= recovered)

    def to_dict(self) -> dict[str, Any]:
        times = {name: getattr(self, name) for name in ("onset", "detected_at", "recovered_at")}
        told = ("kind", "variable", "rater", "partner", "since", "message", "remeasured")
        named = {name: getattr(self, name) for name in told}
        named["recovered"] = self.recovered_moment is not None
        return named | {name: time and time.isoformat() for name, time in times.items()}

    def _time(self, moment: int | None) -> datetime | None:
        return time_of(moment) if self.axis == "time" and moment is not None else None


@dataclass(frozen=True)
class Cause:
    """Findings of one kind and rater whose periods overlap, the first detected first. It makes one alert."""

    findings: tuple[Finding, ...]
    round_id: int | None = None

    @cached_property
    def whole(self) -> Finding:
        """The findings as one: from the earliest onset until all have recovered."""
        earliest = min(self.findings, key=lambda finding: finding.onset_moment)
        ends = [finding.recovered_moment for finding in self.findings if finding.recovered_moment is not None]
        recovered = max(ends) if len(ends) == len(self.findings) else None
        message, remeasured = self.findings[0].message, self.findings[0].remeasured
        if len(self.findings) > 1:
            told = self.findings[:SENTENCES_A_MESSAGE]
            message = " ".join(f"{each.variable}: {each.message}" for each in told)
            remeasured = " ".join(f"{each.variable}: {each.remeasured}" for each in told if each.remeasured) or None
            if others := self.findings[SENTENCES_A_MESSAGE:]:
                message += f" Also in {', '.join(each.variable for each in others)}."
        first = replace(self.findings[0], onset_moment=earliest.onset_moment, since=earliest.since)
        ended = recovered and max(finding.ended_moment or recovered for finding in self.findings)
        return replace(first, message=message, remeasured=remeasured, recovered_moment=recovered, ended_moment=ended)

    def to_dict(self) -> dict[str, Any]:
        return self.whole.to_dict() | {"variables": list(dict.fromkeys(each.variable for each in self.findings))}


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """In the order of their detection."""
    groups: dict[tuple[str, str | None, str | None], list[Cause]] = {}
    for finding in sorted(findings, key=lambda finding: finding.onset_moment):
        alike = groups.setdefault((finding.kind, finding.rater, finding.partner), [])
        joins = alike and alike[-1].whole.overlaps(finding.onset_moment, finding.recovered_moment)
        members = [*(alike.pop().findings if joins else ()), finding]
        alike.append(Cause(tuple(sorted(members, key=lambda member: member.detected_moment))))
    return sorted((cause for alike in groups.values() for cause in alike), key=lambda c: c.whole.detected_moment)


def split_notes(found: Sequence[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """The JSON of `alerts` and `drift`."""
    return {
        "alerts": [each for each in found if each["kind"] not in NOTE_KINDS],
        "notes": [each for each in found if each["kind"] in NOTE_KINDS],
    }


class Watched:
    """A timeline as the detector takes it. Files, frames and refresh all come through here."""

    def __init__(
        self, timeline: Timeline, target: float, false_alarm_rate: float, resets: Sequence[tuple[int, int | None]] = ()
    ) -> None:
        ledger = timeline.ledger
        # A second rating in one calibration round is a slip of the hand, not a check of consistency.
        seen = selection(~timeline.training & timeline.by_team & (timeline.first | ~timeline.calibration))
        item = timeline.item[seen]
        rater, raters = first_seen(timeline.rater[seen])
        code = {in_ledger: in_stream for in_stream, in_ledger in enumerate(raters.tolist())}
        self.timeline = timeline
        self.names = [ledger.rater_names[in_ledger] for in_ledger in code]
        self.stream = Stream(
            item=first_seen(item)[0],
            rater=rater,
            value=timeline.value[seen],
            moment=timeline.moment[seen],
            reference=timeline.references[item],
            repeat=timeline.repeat[seen],
            calibration=timeline.calibration[seen],
            cluster=None if ledger.clusters is None else first_seen(ledger.clusters[item])[0],
        )
        self.watch = Watch(
            scale=timeline.scale,
            axis=ledger.axis,
            variables=len(ledger.variables),
            false_alarm_rate=false_alarm_rate,
            target=target,
            resets=tuple(
                (at, code.get(who)) for at, who in sorted(resets, key=lambda r: r[0]) if who is None or who in code
            ),
        )

    def findings(self) -> list[Finding]:
        return self.told(detect(self.stream, self.watch).findings)

    def told(self, findings: Iterable[detected.Finding]) -> list[Finding]:
        """Without those that a later finding explains."""
        return [self._told(finding) for finding in findings if finding.absorbed is None]

    def _told(self, finding: detected.Finding) -> Finding:
        timeline, moment = self.timeline, self.stream.moment
        ended = finding.recovered and (finding.ended or finding.recovered)

        def when(position: int) -> str:
            return timeline.when(int(moment[position]))

        return Finding(
            kind=finding.kind,
            variable=timeline.variable.name,
            rater=None if finding.rater is None else self.names[finding.rater],
            partner=None if finding.partner is None else self.names[finding.partner],
            message=describe(finding, timeline.scale, self.names, when),
            since=when(finding.onset),
            axis=self.watch.axis,
            onset_moment=int(moment[finding.onset]),
            detected_moment=int(moment[finding.detected]),
            recovered_moment=None if finding.recovered is None else int(moment[finding.recovered]),
            ended_moment=None if ended is None else int(moment[ended]),
            categories=tuple(timeline.scale.categories[category] for category in finding.latest.categories),
            remeasured=describe_remeasured(finding, timeline.scale, self.names, when),
        )
