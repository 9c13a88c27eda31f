"""A study's last seven days, from stored figures alone, so that a lead's many studies load at once."""

from dataclasses import dataclass
from datetime import timedelta

from monitor.services.access import Study, now
from monitor.services.alerts import Alert, list_alerts
from monitor.services.codebook import read_variables
from monitor.services.insight.measures import Estimate, Measure, headline_family
from monitor.services.recodes import calls_for_recodes, recode_progress
from monitor.services.review.rulings import standing_rulings
from monitor.services.studies import study_row
from monitor.services.timeline import moment_of
from monitor.store import trends

WEEK = timedelta(days=7)
VARIABLES_COMPARED = 30


@dataclass(frozen=True)
class Move:
    """The team's newest window, and the newest of a week ago."""

    variable: str
    measure: Measure
    then: Estimate
    now: Estimate


@dataclass(frozen=True)
class Week:
    ratings: int  # imported in the last seven days
    raised: list[Alert]
    resolved: list[Alert]
    moves: list[Move]  # the largest fall first; only where ratings have times, and some are that recent
    has_figures: bool


def last_week(study: Study) -> Week:
    since, alerts = now() - WEEK, [alert for alert in list_alerts(study) if not alert.is_note]
    moves, has_figures = [], False
    with study.reading() as connection:
        ratings = trends.ratings_imported_since(connection, study.id, since)
        resolved = trends.alerts_resolved_since(connection, study.id, since)
        for variable in read_variables(connection, study)[:VARIABLES_COMPARED]:
            headline = trends.headline_statistic(connection, variable.id)
            has_figures |= headline is not None
            old, new = (trends.team_window(connection, variable.id, moment_of(time)) for time in (since, now()))
            if old and new and old.number < new.number:
                measure = Measure(key := headline_family(headline), key.capitalize())
                moves.append(Move(variable.name, measure, measure.of_row(old), measure.of_row(new)))
    return Week(
        ratings,
        [alert for alert in alerts if alert.raised_at >= since],
        [alert for alert in alerts if alert.id in resolved],
        sorted(moves, key=lambda move: (move.now.value or 0) - (move.then.value or 0)),
        has_figures,
    )


_recodes_left: dict[object, tuple[object, list[tuple[Alert, int]]]] = {}


def recodes_left(study: Study) -> list[tuple[Alert, int]]:
    """The alerts that still have some. Remembered, since counting them loads the study's ratings."""
    if not (alerts := [alert for alert in list_alerts(study) if calls_for_recodes(alert)]):
        return []
    with study.reading() as connection:
        row = study_row(connection, study)
    key, state = (study.database.url, study.id, row.created_at), (row.version, alerts, standing_rulings(study))
    if key not in _recodes_left or _recodes_left[key][0] != state:
        counts = ((alert, recode_progress(study, alert.id).left) for alert in alerts)
        _recodes_left[key] = state, [(alert, left) for alert, left in counts if left]
    return _recodes_left[key][1]
