"""What every kind of source gives a poll."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from monitor.errors import UserError
from monitor.readers.options import ReadOptions
from monitor.readers.reading import Reading
from monitor.services.access import Study


class UnreachableError(UserError):
    """It could not be read this time, through no fault of its content. The next poll tries again."""


@dataclass(frozen=True)
class Address:
    """Where a source's ratings are. Only `secret` is unfit to show."""

    location: str
    selection: str
    secret: str = field(default="", repr=False)


@dataclass(frozen=True)
class Part:
    """What is imported in one go: a file, a query's result or a project."""

    stamp: str  # changes when its content does
    # Takes the source's mapping, if it has one yet. Gives None if the part changed while it was being read.
    read: Callable[[Study, ReadOptions | None], Reading | None]
    settling: Callable[[], timedelta] = timedelta  # how long its stamp must stay the same before it is read
    full_name: Callable[[str], str | None] = lambda rater: None  # of a rater whom the reading calls by a number


def digest(values: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(repr(value).encode())
    return hashed.hexdigest()
