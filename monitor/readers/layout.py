"""Which column of a sheet means what. Whatever cannot be recognised safely is an error that names the option."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import Any

from monitor.errors import UserError
from monitor.readers import names
from monitor.readers.codebook import Codebook
from monitor.readers.coding import match_key, rater_key
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet, listed
from monitor.readers.wide import UNNAMED_VARIABLE, Block, rater_blocks

DETAILS = ("time", "round", "reference", "text", "link", "cluster")
GROUP_PREFIX = "group:"
_LOOPED = re.compile(r"(\d+)_(.+)")  # a survey's question, repeated for each numbered item


class NoRatingsError(UserError):
    """The sheet's columns are not those of a table of ratings."""


@dataclass(frozen=True)
class Layout:
    options: ReadOptions  # with each column under its name in the sheet
    blocks: tuple[Block, ...]
    source_id: str | None = None


def recognise(sheet: Sheet, given: ReadOptions, codebook: Codebook, *, rater: str | None = None) -> Layout:
    """`rater` is who rated the whole sheet, where its file or tab says so."""
    options = _with_tool_defaults(sheet, given)
    if options.rater_from_file and not rater:
        rater = PurePath(sheet.file).stem
    options = _resolved(sheet, replace(options, rater=None) if rater else options)
    if not rater and not options.rater and not options.rater_columns:
        options = replace(options, rater=_find(sheet, "rater", options))
    if not options.item and not options.item_columns:
        options = replace(options, item=tuple(filter(None, [_find(sheet, "item", options)])))

    if options.rater_columns or not (rater or options.rater):
        blocks = rater_blocks(sheet, options, _free(sheet, options))
        if not blocks:
            raise _no_rater(sheet)
        options = replace(options, rater_columns=tuple(block.value for block in blocks if block.value), value=())
        options = replace(options, item=options.item or _first_column(sheet, options))
    elif columns := _item_columns(sheet, options):
        options = replace(options, item_columns=tuple(columns), item=())
        looped = [_LOOPED.fullmatch(name) if sheet.tool else None for name in columns]
        blocks = [
            Block(name, loop[2] if loop else UNNAMED_VARIABLE, rater, item=loop[1] if loop else name)
            for name, loop in zip(columns, looped, strict=True)
        ]
    else:
        options = replace(options, item=options.item or _text_as_item(sheet, options))
        options = replace(options, value=options.value or _value_columns(sheet, options, codebook))
        blocks = [Block(name, name, rater) for name in options.value]
    options = _with_details(sheet, options)
    return Layout(options, _with_references(sheet, options, blocks), _find(sheet, "source_id", options))


def recognise_references(sheet: Sheet, given: ReadOptions, codebook: Codebook) -> Layout:
    """Of a file of items, whose value columns hold reference values."""
    options = _resolved(sheet, replace(given, rater=None, rater_columns=(), item_columns=(), time=None, round=None))
    if not options.item:
        item = _find(sheet, "item", options)
        options = replace(options, item=(item,) if item else _text_as_item(sheet, options))
    options = replace(_with_details(sheet, options), time=None, round=None)
    declared = tuple(_declared_columns(sheet, options, codebook))
    columns = options.value or declared or tuple(filter(None, [options.reference or _find(sheet, "value", options)]))
    if (
        not columns
        and (free := [name for name in _free(sheet, options) if not names.is_note(name)])
        and not options.text
    ):
        raise UserError(f"{sheet.place}: name the columns of reference values with --value, among {listed(free)}.")
    blocks = []
    for name in columns:
        variable = name
        if name not in declared and (name == options.reference or names.role_of(name)) and not options.variable:
            if len(codebook) > 1:
                raise UserError(
                    f"{sheet.place}: {name!r} could hold the reference values of {listed(codebook, 'or')}. "
                    "Name the column after its variable, or add a column 'variable'."
                )
            variable = next(iter(codebook), UNNAMED_VARIABLE if name == options.reference else name)
        blocks.append(Block(None, variable, reference=name))
    return Layout(replace(options, value=columns), tuple(blocks or [Block(None, UNNAMED_VARIABLE)]))


def describe(sheet: Sheet, layout: Layout) -> list[str]:
    options, first = layout.options, layout.blocks[0]
    roles = {"item": options.item, "rater": (options.rater,), "variable": (options.variable,), "value": options.value}
    roles |= {"a column per rater": options.rater_columns, "a column per item": options.item_columns}
    roles |= {role: (getattr(options, role),) for role in DETAILS} | {"group": options.group}
    said = [f"{role}: {listed(filter(None, columns))}" for role, columns in roles.items() if any(columns)]
    notes = [f"Columns read. {'; '.join(said)}."]
    if first.rater and not options.rater_columns:
        notes.append(f"The rater is {first.rater!r}.")
    used = {layout.source_id, *(name for block in layout.blocks for name in (block.reference, block.rater_column))}
    unread = [name for name in _free(sheet, options) if name not in used and not re.fullmatch(r"column \d+", name)]
    if unread and not sheet.tool:
        notes.append(f"Columns not read: {listed(unread)}.")
    if len(options.item) > 1 and not options.cluster:
        notes.append(f"If items that share {options.item[0]!r} are alike, name it with --cluster for honest intervals.")
    return notes


def _with_tool_defaults(sheet: Sheet, given: ReadOptions) -> ReadOptions:
    unset = {one.name: getattr(sheet.defaults, one.name) for one in fields(given) if not getattr(given, one.name)}
    if given.rater or given.rater_columns:
        unset.pop("rater_from_file", None)
    if given.item or given.value:
        unset.pop("item_columns", None)
    return replace(given, **unset)


def _resolved(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    found: dict[str, Any] = {}
    for role in ("rater", "variable", *DETAILS):
        if name := getattr(options, role):
            found[role] = sheet.require(name, f"--{role}")
    # In a sheet of `variable_rater` pairs, --value names variables rather than columns.
    for role in ("item", "group", *(() if options.rater_columns else ("value",))):
        found[role] = tuple(dict.fromkeys(sheet.require(name, f"--{role}") for name in getattr(options, role)))
    return replace(options, **found)


def _free(sheet: Sheet, options: ReadOptions) -> list[str]:
    """The columns that have no role yet."""
    used = {*options.item, *options.value, *options.group, *options.rater_columns, *options.item_columns}
    used |= {getattr(options, role) for role in ("rater", "variable", *DETAILS)}
    return [name for name in sheet.names if name not in used]


def _find(sheet: Sheet, role: str, options: ReadOptions) -> str | None:
    """The column that has a usual name for the role. An export's other columns are the task's own data."""
    free = {name: names.squeeze(re.sub(r" \(\d+\)$", "", name)) for name in _free(sheet, options)}
    for tier in names.SYNONYMS[role][: 1 if sheet.tool else None]:
        found = [name for name, squeezed in free.items() if squeezed in tier]
        if len(found) > 1 and role in ("item", "rater", "value"):
            several = "" if role == "rater" else " Repeat the option to use several."
            raise UserError(f"{sheet.place}: the {role} could be {listed(found, 'or')}. Choose with --{role}.{several}")
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _with_details(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    for role in ("variable", *DETAILS):
        if not getattr(options, role) and (name := _find(sheet, role, options)):
            found: dict[str, Any] = {role: name}
            if role != "variable" or _names_variables(sheet, name, options):
                options = replace(options, **found)
    if options.variable and len(options.value) > 1:
        raise UserError(f"{sheet.place}: with the variable in {options.variable!r}, --value must name one column.")
    groups = [name for name in _free(sheet, options) if name.lower().startswith(GROUP_PREFIX)]
    return replace(options, group=(*options.group, *groups))


def _names_variables(sheet: Sheet, name: str, options: ReadOptions) -> bool:
    """A `question` that never changes within an item is the item's own text."""
    if len(options.value) > 1 or not len(sheet[name].texts):
        return False
    if names.squeeze(name) == "variable" or len(options.item) != 1 or len(sheet[name].texts) == 1:
        return True
    return bool(sheet[name].differs_within(sheet[options.item[0]]).any())


def _declared_columns(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> list[str]:
    declared = set(map(match_key, codebook))
    return [name for name in _free(sheet, options) if match_key(name) in declared]


def _value_columns(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> tuple[str, ...]:
    if not options.variable and (declared := _declared_columns(sheet, options, codebook)):
        return tuple(declared)
    if not sheet.tool and (value := _find(sheet, "value", options)):
        return (value,)
    rest = [name for name in _free(sheet, options) if not names.role_of(name) and not names.is_note(name)]
    rest = [name for name in rest if not name.lower().startswith(GROUP_PREFIX) and len(sheet[name].texts)]
    if len(rest) == 1 and not sheet.tool:
        return (rest[0],)
    raise NoRatingsError(
        f"{sheet.place}: no column is clearly the value. Name it with --value, once for each variable. "
        f"The columns are {listed(rest or sheet.names)}."
    )


def _item_columns(sheet: Sheet, options: ReadOptions) -> list[str]:
    free = _free(sheet, replace(options, item_columns=()))
    if not options.item_columns:
        numbered = [name for name in free if names.is_numbered_item(name)]
        return numbered if len(numbered) > 1 and not options.item and not options.value else []
    columns: list[str] = []
    for pattern in options.item_columns:
        fitting = (
            [] if sheet.find(pattern) else [one for one in free if fnmatchcase(rater_key(one), rater_key(pattern))]
        )
        columns += fitting or [sheet.require(pattern, "--item-columns")]
    return list(dict.fromkeys(columns))


def _text_as_item(sheet: Sheet, options: ReadOptions) -> tuple[str]:
    if text := options.text or sheet.find("text"):
        return (text,)
    raise NoRatingsError(
        f"{sheet.place}: no column is clearly the item. Name it with --item, repeated for a key of several columns, "
        f"or use --item-columns if each item has a column. The columns are {listed(sheet.names)}."
    )


def _first_column(sheet: Sheet, options: ReadOptions) -> tuple[str, ...]:
    """A wide sheet starts with its items. With nothing but raters' columns, each row is an item."""
    free = [name for name in _free(sheet, options) if len(sheet[name].texts) and not names.is_summary(name)]
    if not free:
        return ()
    column = sheet[free[0]]
    if free[0] == sheet.names[0] and len(column.texts) == column.filled.sum():
        return (free[0],)
    return _text_as_item(sheet, options)


def _with_references(sheet: Sheet, options: ReadOptions, blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Several variables each have their own column of references, such as `tone_gold`."""
    if options.reference and len({block.variable for block in blocks}) > 1:
        raise UserError(
            f"{sheet.place}: {options.reference!r} cannot hold the reference values of several variables. Give each "
            f"its own column, such as {blocks[0].variable + '_reference'!r}, in place of that one."
        )
    return tuple(
        replace(
            block, reference=options.reference or next(filter(None, map(sheet.find, _reference_names(block))), None)
        )
        for block in blocks
    )


def _reference_names(block: Block) -> tuple[str, str]:
    return f"{block.variable}_reference", f"{block.variable}_gold"


def _no_rater(sheet: Sheet) -> UserError:
    per_sheet = ", --rater-from-sheet if each sheet is one rater's" if sheet.tab else ""
    return NoRatingsError(
        f"{sheet.place}: no column is clearly the rater. Name it with --rater, or use --rater-from-file if each file "
        f"is one rater's{per_sheet}, or --rater-columns A,B if each rater has a column. "
        f"The columns are {listed(sheet.names)}."
    )
