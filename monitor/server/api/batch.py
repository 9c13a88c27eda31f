"""A posted batch: its shape, its limits, and its way to a reading."""

from datetime import datetime
from typing import Annotated, Any, NotRequired

from fastapi import HTTPException, Request
from pydantic import ConfigDict, Field, StrictInt, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails
from starlette.requests import ClientDisconnect
from typing_extensions import TypedDict

from monitor.errors import Problem, UserError
from monitor.readers.codebook import Codebook
from monitor.readers.limits import PROBLEMS_LISTED
from monitor.readers.options import ReadOptions
from monitor.readers.read import read_records
from monitor.readers.reading import Reading
from monitor.readers.roles import DETAILS, GROUP_PREFIX
from monitor.readers.sheet import listed
from monitor.readers.wide import UNNAMED_VARIABLE

REQUEST_BYTES = 20_000_000
RATINGS_A_BATCH = 50_000
GROUPS_A_BATCH = 50

Name = str | StrictInt
Value = str | StrictInt | Annotated[float, Field(strict=True, allow_inf_nan=False)] | bool | list[Name] | None


@with_config(ConfigDict(extra="forbid", use_attribute_docstrings=True))
class Rating(TypedDict):
    item: Name
    rater: Name
    value: Value
    """A category, a number or a list of labels. Null is 'not rated'."""
    variable: NotRequired[str | None]
    """Needed where the study has several variables."""
    time: NotRequired[datetime | None]
    """When it was rated, in ISO 8601. Without an offset it is UTC."""
    round: NotRequired[Name | None]
    source_id: NotRequired[Name | None]
    """Your own id of the annotation. Another value under the same id is a revision, whatever its time."""
    reference: NotRequired[Value]
    text: NotRequired[str | None]
    link: NotRequired[str | None]
    cluster: NotRequired[Name | None]
    groups: NotRequired[dict[str, Name] | None]
    """Properties of the item to slice by, such as its site."""


@with_config(ConfigDict(extra="forbid"))
class Batch(TypedDict):
    ratings: Annotated[list[Rating], Field(max_length=RATINGS_A_BATCH)]


_BATCH = TypeAdapter(Batch)
_RATING_SCHEMA = TypeAdapter(Rating).json_schema()
SCHEMA = {
    "type": "object",
    "required": ["ratings"],
    "properties": {"ratings": {"type": "array", "maxItems": RATINGS_A_BATCH, "items": _RATING_SCHEMA}},
    "example": {"ratings": [{"item": "clip-17", "rater": "R1", "value": "play", "time": "2026-03-02T09:14:00Z"}]},
}


async def limited_body(request: Request) -> bytes:
    """Stops reading at the limit, whether or not the client has declared a length."""
    refusal = HTTPException(413, f"A request holds at most {REQUEST_BYTES:,} bytes. Send smaller batches.")
    if int(request.headers.get("content-length", 0)) > REQUEST_BYTES:
        raise refusal
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > REQUEST_BYTES:
                raise refusal
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    return bytes(body)


def read_batch(body: bytes, codebook: Codebook) -> Reading:
    ratings = _validated(body)
    _name_variables(ratings, codebook)
    for rating in ratings:
        if groups := rating.pop("groups", None):
            rating.update({GROUP_PREFIX + name: value for name, value in groups.items()})
    given = set[str]().union(*ratings)
    if sum(name.startswith(GROUP_PREFIX) for name in given) > GROUPS_A_BATCH:
        raise UserError(f'A batch names at most {GROUPS_A_BATCH} groups. Write them like {{"site": "Oslo"}}.')
    details: dict[str, Any] = {role: role for role in DETAILS if role in given}
    options = ReadOptions(item=("item",), value=("value",), rater="rater", variable="variable", **details)
    return read_records(ratings, options, codebook, name="The batch")


def _validated(body: bytes) -> list[dict[str, Any]]:
    try:
        return _BATCH.validate_json(body)["ratings"]  # type: ignore[return-value]
    except ValidationError as error:
        faults = error.errors(include_url=False, include_context=False, include_input=False)
    if faults[0]["type"] == "too_long":
        raise HTTPException(413, f"A batch holds at most {RATINGS_A_BATCH:,} ratings. Send smaller batches.")
    if whole := next((fault for fault in faults if len(fault["loc"]) < 2), None):
        place = "".join(f"{str(part)[:80]!r}: " for part in whole["loc"])
        raise UserError(f'Send a JSON object such as {{"ratings": [...]}}. {place}{whole["msg"]}.')
    by_field = {fault["loc"][:3]: fault for fault in faults}  # a union reports each of its members
    problems = [_problem(fault) for fault in list(by_field.values())[:PROBLEMS_LISTED]]
    rows = len({place[1] for place in by_field})
    raise UserError(f"Faulty ratings in the batch: {rows:,}. Nothing was stored.", problems)


def _problem(fault: ErrorDetails) -> Problem:
    _, index, *field = fault["loc"]
    said = fault["msg"]
    if len(field) > 1:
        labels = ", or a list of labels" if field[0] in ("value", "reference") else ""
        said = f"Input should be text or a {'' if labels else 'whole '}number{labels}"
    return Problem(f"{str(field[0])[:80]}: {said}" if field else said, row=int(index) + 1)


def _name_variables(ratings: list[dict[str, Any]], codebook: Codebook) -> None:
    """A rating without a variable is about the study's only one."""
    unnamed = [at for at, rating in enumerate(ratings) if not rating.get("variable")]
    if unnamed and len(codebook) > 1:
        problems = [Problem("variable: Field required", row=at + 1) for at in unnamed[:PROBLEMS_LISTED]]
        raise UserError(f"Each rating must name its variable: {listed(codebook, 'or')}.", problems)
    only = next(iter(codebook), UNNAMED_VARIABLE)
    for at in unnamed:
        ratings[at]["variable"] = only
