"""How to read a file. Plain data with no heavy imports: a study stores it as JSON, and the CLI builds it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """Fields are named after the command-line options; whatever is unset is recognised where that is safe."""

    item: tuple[str, ...] = ()
    value: tuple[str, ...] = ()
    rater: str | None = None
    variable: str | None = None
    time: str | None = None
    round: str | None = None
    reference: str | None = None
    text: str | None = None
    link: str | None = None
    cluster: str | None = None
    group: tuple[str, ...] = ()
    rater_columns: tuple[str, ...] = ()
    rater_from_file: bool = False
    level: Literal["nominal", "ordinal", "interval", "ratio", "multilabel"] | None = None
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    blank_means: str | None = None
    encoding: str | None = None
    sheet: tuple[str, ...] = ()
    date_order: Literal["dmy", "mdy"] | None = None
    timezone: str | None = None
    item_columns: tuple[str, ...] = ()  # names, or patterns such as Q*
    rater_from_sheet: bool = False
    ignore: tuple[str, ...] = ()  # columns that must not be recognised as anything
    decimal: Literal["point", "comma"] | None = None
    separator: str | None = None  # between the labels of a multi-label cell
    no_header: bool = False  # columns then go by their numbers, from 1
    count_columns: tuple[str, ...] = ()  # each is a category, and holds how many raters chose it
