"""The horizontal axis that a variable's charts share, and what is marked on it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from monitor.drift.stream import Axis
from monitor.services.access import Study
from monitor.services.alerts import Alert, list_alerts
from monitor.services.events import Event, list_events
from monitor.services.findings import Cause, Finding
from monitor.services.timeline import Timeline
from monitor.stats.arrays import changes

ROUNDS_MARKED = 12
EVENT_TITLES = {"retraining": "Retraining", "codebook": "Codebook revised", "other": "Event"}
UNMARKED = ("unchecked", "below_target", "round_failed", "round_overdue")  # nothing changed at their onset


@dataclass(frozen=True)
class Mark:
    kind: Literal["alert", "note", "event", "round"]
    label: str
    detail: str
    start: int
    end: int | None = None  # of a period
    rater: str | None = None


@dataclass(frozen=True)
class Span:
    """Moments are microseconds since 1970 on a time axis, and a count of items on the others."""

    axis: Axis
    first: int
    last: int
    marks: tuple[Mark, ...] = ()


def span_of(study: Study, timeline: Timeline, raters: Collection[str] = ()) -> Span:
    """With `raters`, other raters' alerts and events are left out."""
    return marked_span(timeline, list_alerts(study), list_events(study), raters)


def marked_span(
    timeline: Timeline, alerts: Sequence[Alert], events: Sequence[Event], raters: Collection[str] = ()
) -> Span:
    moment = timeline.moment[timeline.production] if timeline.production.any() else timeline.moment
    first, last = (int(moment[0]), int(moment[-1])) if len(moment) else (0, 0)
    marks = [
        mark
        for mark in (*_alerts(alerts, timeline, last), *_events(events, timeline), *_rounds(timeline))
        if (not raters or mark.rater is None or mark.rater in raters) and (mark.end or mark.start) >= first
    ]
    # An event at the very start has nothing before it. One just after the last rating is worth stretching the axis for.
    earliest, latest = first + (last - first) // 100, last + max((last - first) // 4, 1)
    marks = [mark for mark in marks if mark.start <= latest and (mark.kind != "event" or mark.start > earliest)]
    return Span(timeline.ledger.axis, first, max([last, *(mark.start for mark in marks)]), tuple(marks))


def event_title(event: Event) -> str:
    return EVENT_TITLES[event.kind] + (f": {event.rater}" if event.rater else "")


def findings_by_variable(alert: Alert) -> dict[str, Finding]:
    """Several findings in one variable are taken as one."""
    grouped: dict[str, list[Finding]] = {}
    for finding in alert.cause.findings:
        grouped.setdefault(finding.variable, []).append(finding)
    return {variable: Cause(tuple(findings)).whole for variable, findings in grouped.items()}


def _alerts(alerts: Sequence[Alert], timeline: Timeline, last: int) -> Iterator[Mark]:
    for alert in (alert for alert in alerts if alert.state != "dismissed"):
        found = findings_by_variable(alert).get(timeline.variable.name)
        if found and found.axis == timeline.ledger.axis and found.kind not in UNMARKED:
            end = None if alert.is_note else found.ended_moment or last
            yield Mark(
                "note" if alert.is_note else "alert", alert.title, found.message, found.onset_moment, end, found.rater
            )


def _events(events: Sequence[Event], timeline: Timeline) -> Iterator[Mark]:
    for event in events:
        yield Mark("event", event_title(event), event.note, event.moment(timeline), rater=event.rater)


def _rounds(timeline: Timeline) -> Iterator[Mark]:
    if timeline.ledger.axis == "round":
        starts = timeline.moment[np.flatnonzero(changes(timeline.round) & ~timeline.calibration)]
        for moment in starts[:: -(-len(starts) // ROUNDS_MARKED) or 1].tolist():
            yield Mark("round", timeline.when(moment), "", moment)
