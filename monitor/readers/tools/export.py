"""What the readers of tools' exports share."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from monitor.arrow import matches, to_numpy
from monitor.errors import UserError
from monitor.readers import names
from monitor.readers.codebook import Codebook, Entry
from monitor.readers.coding import list_text, match_key, numbers
from monitor.readers.column import BLANK, Column, combine
from monitor.readers.options import ReadOptions
from monitor.readers.records import Record, from_records
from monitor.readers.sheet import Sheet, listed
from monitor.stats.ratings import Level, Mask

OUT_OF_SCOPE = "spans, boxes or free text (not supported)"
_FEW_ANSWERS = 20


@dataclass
class Flattened:
    """A nested export on its way to a sheet with a row for each annotation and a column for each variable."""

    levels: dict[str, Level | None] = field(default_factory=dict)  # by variable
    left_out: Counter[str] = field(default_factory=Counter)
    _rows: list[tuple[int, Record, Record, Record]] = field(default_factory=list)
    _number: int = 0

    def add(self, about: Record, answers: Record, data: Record) -> None:
        """`about` has the tool's own fields, and `data` those of the item."""
        self._rows.append((self._number, about, answers, {**data}))

    def read(
        self, file: str, tool: str, records: Sequence[Any], rows: Sequence[int], one: Callable[[Any], None]
    ) -> Sheet:
        """`one` adds the annotations of a record."""
        for self._number, record in zip(rows, records, strict=True):
            try:
                one(record)
            except (KeyError, IndexError, TypeError, AttributeError) as error:
                raise UserError(
                    f"{file}, record {self._number}: this is not as {tool} writes it ({error!r}). Export it again."
                ) from error
        own = {name for _, about, _, _ in self._rows for name in about}
        column = {variable: f"answer.{variable}" if variable in own else variable for variable in self.levels}
        taken = own | set(column.values())
        flat = [
            {**about}
            | {column.get(name, name): value for name, value in answers.items()}
            | {f"data.{name}" if name in taken else name: value for name, value in data.items()}
            for _, about, answers, data in self._rows
        ]
        sheet = from_records(file, flat, [number for number, *_ in self._rows])
        found = {name: level for variable, level in self.levels.items() if (name := sheet.find(column[variable]))}
        declared = {name: Entry(level) for name, level in found.items()}
        return replace(sheet, left_out=self.left_out, declared=declared, defaults=ReadOptions(value=tuple(found)))


def exported(sheet: Sheet, tool: str, data: Iterable[str], **defaults: Any) -> Sheet:
    """Marks the sheet as the tool's. `data` are the columns about the item, where its text and link may be."""
    for role in ("rater", "time"):
        if defaults.get(role) not in sheet.cells:
            defaults[role] = None
    texts, link = _texts_and_link(sheet, [name for name in data if name in sheet.cells])
    text = " + ".join(texts)
    if texts[1:]:
        sheet = sheet.with_columns({text: Column.join([sheet[name] for name in texts], "\n\n")})
    options = replace(replace(sheet.defaults, text=text or None, link=link), **defaults)
    notes = (f"This is an export of {tool}.", *sheet.notes)
    return replace(sheet, tool=tool, defaults=options, notes=notes, blanks_are_missing=True)


def without_free_text(sheet: Sheet, answers: Iterable[str], options: ReadOptions) -> tuple[Sheet, tuple[str, ...]]:
    """The answers that are ratings. The sheet notes the others."""
    filled = [name for name in answers if len(sheet[name].texts)]
    free = [name for name in filled if names.is_note(name) or _is_free_text(sheet[name])]
    if free and not options.value:
        sheet = sheet.noting(f"Taken as free text, and read only if --value names them: {listed(free)}.")
    return sheet, tuple(name for name in filled if name not in free)


def answers_among(sheet: Sheet, columns: Iterable[str], item: str, codebook: Codebook) -> list[str]:
    """Where an export mixes answers with the item's data, answers are what raters of one item differ on, or skip."""
    declared = set(map(match_key, codebook))

    def differs(column: Column) -> bool:
        return bool((column.codes != sheet[item].spread(column.first_within(sheet[item]).codes, BLANK))[rows].any())

    rows = sheet[item].filled
    return [name for name in columns if match_key(name) in declared or differs(sheet[name])]


def respelled(sheet: Sheet, own_names: Iterable[str]) -> Sheet:
    """With the tool's own columns under their usual names, where someone has changed their case or spacing."""
    usual = {names.squeeze(name): name for name in own_names if name not in sheet.cells}
    return replace(sheet, cells={usual.pop(names.squeeze(name), name): cells for name, cells in sheet.cells.items()})


def ticked_labels(boxes: Mapping[str, Mask]) -> Column:
    """A list of labels for each row, from a tick box for each label."""
    columns = [Column.repeat(label, len(ticked)).blanked(~ticked) for label, ticked in boxes.items()]
    _, first, codes = np.unique(combine(*columns), return_index=True, return_inverse=True)
    return Column.of_texts(list_text(label for label in boxes if boxes[label][at]) for at in first).take(codes)


def parsed(cell: str) -> Any:
    """A cell's JSON list or object, or None."""
    try:
        return json.loads(cell) if cell.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def _is_free_text(column: Column) -> bool:
    distinct = len(column.texts)
    varied = distinct > _FEW_ANSWERS and 2 * distinct > np.count_nonzero(column.filled)
    return bool(varied and 2 * np.isnan(numbers(column.texts)).sum() > distinct and not column.where(_is_labels).any())


def _is_labels(cell: str) -> bool:
    return isinstance(labels := parsed(cell), list) and all(isinstance(label, str) for label in labels)


def _texts_and_link(sheet: Sheet, data: Sequence[str]) -> tuple[list[str], str | None]:
    """The text is the column of that name, or else those that tell items apart in the most words."""
    filled = [name for name in data if len(sheet[name].texts)]
    links = [name for name in filled if matches(sheet[name].texts[:20], r"https?://\S+").all()]
    prose = [name for name in filled if name not in links and not matches(sheet[name].texts[:20], r"(?s)[\[{].*").all()]
    sizes = {name: to_numpy(pc.binary_length(sheet[name].texts)) for name in prose}
    worded = [name for name in prose if names.role_of(name) == "text" or sizes[name].mean() > 10]
    longest = max((sizes[name].sum() for name in worded), default=0)
    named = [name for name in worded if names.squeeze(name) == "text"]
    return named[:1] or [name for name in worded if 2 * sizes[name].sum() > longest][:3], next(iter(links), None)
