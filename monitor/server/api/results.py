"""Reading a study's agreement, trends and alerts."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from monitor.server.api.guard import ReadableStudy
from monitor.services.alerts import list_alerts
from monitor.services.findings import split_notes
from monitor.services.status import freshness, status

router = APIRouter(tags=["results"])


@router.get("/agreement")
def get_agreement(
    study: ReadableStudy, pairs: Annotated[bool, Query(description="Include each pair of raters.")] = True
) -> dict[str, Any]:
    """Each variable's statistics, as `raterwatch status --json` gives them. They include every stored rating."""
    result = status(study, with_pairs=pairs)
    return result if pairs else result | {"variables": [each | {"pairs": []} for each in result["variables"]]}


@router.get("/alerts")
def get_alerts(
    study: ReadableStudy,
    withdrawn: Annotated[bool, Query(description="Include those that the ratings no longer show.")] = False,
) -> dict[str, Any]:
    """`alerts` and `notes`, as `raterwatch alerts --json` gives them, as of the last refresh."""
    return _as_of(study) | split_notes([alert.to_dict() for alert in list_alerts(study, withdrawn=withdrawn)])


def _as_of(study: ReadableStudy) -> dict[str, Any]:
    state = freshness(study)
    refreshed_at = state.refreshed_at and state.refreshed_at.isoformat()
    return {"study": study.name, "refreshed_at": refreshed_at, "refresh_pending": state.pending}
