"""Failures that a user can act on. Every interface shows their message and no traceback."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One fault at one place in the input. `row` counts from 1, as a spreadsheet shows it."""

    message: str
    file: str | None = None
    row: int | None = None

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.file, f"row {self.row}" if self.row else None) if part)
        return f"{place}: {self.message}" if place else self.message


class UserError(ValueError):
    """The message names the place and the remedy; `problems` lists each faulty row where there are several."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems)


class NotFoundError(UserError):
    """No such study, rater, alert or other record."""


class ForbiddenError(UserError):
    """The actor's role does not allow this."""


class StorageError(UserError):
    """The database cannot be reached or written. Trying again later may work."""
