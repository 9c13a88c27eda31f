"""REDCap: double data entry, where record 7 is entered as `7--1` and `7--2`, and tick boxes in any export."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from monitor.arrow import matches
from monitor.readers.codebook import Codebook, Entry
from monitor.readers.column import Column
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet
from monitor.readers.tools.export import exported, respelled, ticked_labels, without_free_text
from monitor.stats.ratings import Mask

# Each as a raw export names it, and as an export with labels does.
_KEY_COLUMNS = (
    "redcap_event_name",
    "redcap_repeat_instrument",
    "redcap_repeat_instance",
    "Event Name",
    "Repeat Instrument",
    "Repeat Instance",
)
_STATUS = re.compile(r"(?i).*[_ ]complete|complete\?( \(\d+\))?")
_OWN_COLUMNS = re.compile(r"(?i)redcap[_ ].*|.*[_ ]timestamp.*|data access group|survey identifier")
_BOX = re.compile(r"(\w+?)___(\w+)|(.+) \(choice=(.+)\)")
_TICKED, _UNTICKED = r"1(\.0)?|Checked", r"0(\.0)?|Unchecked"
_ENTRY = "data entry person"


def from_export(sheet: Sheet, options: ReadOptions, _codebook: Codebook) -> Sheet | None:
    boxes: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sheet.names:
        if box := _BOX.fullmatch(name):
            boxes[box[1] or box[3]][box[2] or box[4]] = name
    if options.rater or options.rater_columns or options.rater_from_file or not _is_double_entry(sheet):
        return _with_tick_boxes(sheet, boxes) if boxes else None

    sheet = respelled(sheet, _KEY_COLUMNS)
    record = sheet.names[0]
    sheet = sheet.without(~sheet[record].where(lambda one: one.endswith(("--1", "--2"))), "merged or single records")
    sheet = _with_tick_boxes(sheet, boxes)
    own = {record, *(name for field in sheet.declared for name in boxes[field].values())}
    fields = [name for name in sheet.names if name not in own and _is_field(name)]
    sheet, answers = without_free_text(sheet, fields, options)
    key = [sheet[record].map(lambda one: one[:-3]), *(sheet[name] for name in _KEY_COLUMNS if name in sheet.cells)]
    item = Column.join(key, " | ").map(lambda joined: joined.rstrip(" |"))
    sheet = sheet.with_columns({record: item, _ENTRY: sheet[record].map(lambda one: f"entry {one[-1]}")})
    return exported(sheet, "REDCap", (), item=(record,), rater=_ENTRY, value=answers)


def _is_double_entry(sheet: Sheet) -> bool:
    if len(sheet.names) < 2:
        return False
    start = sheet.cells[sheet.names[0]][:2000].to_pylist()
    seconds = {record[:-3] for record in start if record.endswith("--2")}
    return any(record.endswith("--1") and record[:-3] in seconds for record in start)


def _is_field(name: str) -> bool:
    return not (name in _KEY_COLUMNS or _OWN_COLUMNS.fullmatch(name) or _STATUS.fullmatch(name))


def _with_tick_boxes(sheet: Sheet, boxes: dict[str, dict[str, str]]) -> Sheet:
    """`site___1, site___2` also become one multi-label column `site`. It is blank where the form was not filled in."""
    fields = {
        field: labels
        for field, labels in boxes.items()
        if field not in sheet.cells
        and all(matches(sheet[name].texts, f"{_TICKED}|{_UNTICKED}").all() for name in labels.values())
    }
    begun, joined = _forms_begun(sheet), {}
    for field, labels in fields.items():
        shown = np.any([sheet[name].filled & begun[name] for name in labels.values()], axis=0)
        ticked = ticked_labels({label: sheet[name].fitting(_TICKED) for label, name in labels.items()})
        joined[field] = ticked.blanked(~shown)
    return replace(sheet.with_columns(joined), declared=dict.fromkeys(fields, Entry("multilabel"))) if fields else sheet


def _forms_begun(sheet: Sheet) -> dict[str, Mask]:
    """By column, the rows in which its form was touched. One that nobody opened still has 0 in its boxes and status."""
    begun: dict[str, Mask] = {}
    touched = np.zeros(len(sheet), np.bool_)
    for name in sheet.names:
        begun[name] = touched  # shared by the form's columns, the last of which is its status
        if _STATUS.fullmatch(name):
            touched |= sheet[name].fitting(r"[12](\.0)?|Unverified|Complete")
            touched = np.zeros(len(sheet), np.bool_)
        elif _BOX.fullmatch(name):
            touched |= sheet[name].fitting(_TICKED)
        elif _is_field(name) and name != sheet.names[0]:
            touched |= sheet[name].filled
    return begun
