"""Posting ratings."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query

from monitor.errors import UserError
from monitor.server.api.batch import SCHEMA, limited_body, read_batch
from monitor.server.api.failures import Failure
from monitor.server.api.guard import WritableStudy
from monitor.services.codebook import codebook_of
from monitor.services.importing.ingest import ImportPlan, ImportSummary, ingest
from monitor.services.studies import checked_name
from monitor.store.columns import Kind

router = APIRouter(tags=["ratings"])


@router.post(
    "/ratings",
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": SCHEMA}}}},
    responses={413: {"model": Failure, "description": "Too many bytes or ratings for one request."}},
)
def post_ratings(
    study: WritableStudy,  # first, so that nobody without a token gets a body read
    body: Annotated[bytes, Depends(limited_body)],
    kind: Annotated[
        Literal["rating", "correction", "recode"],
        Query(description="A correction replaces an entry error. A recode counts in the final data set alone."),
    ] = "rating",
    calibration_set: Annotated[str | None, Query(description="These are calibration ratings of this set.")] = None,
    calibration_round: Annotated[str | None, Query(description="Their round, for those that name none.")] = None,
    dry_run: Annotated[bool, Query(description="Say what would happen, and store nothing.")] = False,
) -> ImportSummary:
    """Store a batch as one import: all of it or none. Sending it again adds nothing."""
    if calibration_round and not calibration_set:
        raise UserError("calibration_round needs calibration_set.")
    plan = ImportPlan(
        "API",
        Kind[kind.upper()],
        calibration_set and checked_name(calibration_set, "calibration set"),
        calibration_round and checked_name(calibration_round, "round"),
        dry_run=dry_run,
    )
    return ingest(study, read_batch(body, codebook_of(study)), plan)
