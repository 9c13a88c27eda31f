"""Every refusal has one shape: a message, and the faulty rows if there are any."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from monitor.errors import ForbiddenError, NotFoundError, StorageError, UserError

RETRY_AFTER_SECONDS = 10
log = logging.getLogger(__name__)


class RowProblem(BaseModel):
    row: int | None = Field(description="The rating's place in the batch, from 1.")
    message: str


class Failure(BaseModel):
    error: str
    problems: list[RowProblem] = []


def _answer(status: int, failure: Failure, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(failure.model_dump(), status, headers)


def _user_error(_request: Request, error: UserError) -> JSONResponse:
    status = 404 if isinstance(error, NotFoundError) else 403 if isinstance(error, ForbiddenError) else 422
    problems = [RowProblem(row=problem.row, message=problem.message) for problem in error.problems]
    return _answer(status, Failure(error=str(error), problems=problems))


def _storage_error(_request: Request, error: StorageError) -> JSONResponse:
    log.warning("%s", error)  # it names the database, which is no client's business
    failure = Failure(error="The database cannot be used just now. Send the same request again later.")
    return _answer(503, failure, {"Retry-After": str(RETRY_AFTER_SECONDS)})


def _http_error(_request: Request, error: HTTPException) -> JSONResponse:
    return _answer(error.status_code, Failure(error=error.detail), error.headers)


def _invalid_parameter(_request: Request, error: RequestValidationError) -> JSONResponse:
    return _answer(422, Failure(error=" ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())))


HANDLERS = {
    UserError: _user_error,
    StorageError: _storage_error,
    HTTPException: _http_error,
    RequestValidationError: _invalid_parameter,
}

RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning}
    for status, meaning in {
        401: "No token, or one that is unknown, revoked or expired.",
        403: "The token is for another study, or lacks this access.",
        422: "The request is faulty. Nothing was stored.",
        503: "The database cannot be used just now. Send the request again.",
    }.items()
}
