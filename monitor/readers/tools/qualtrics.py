"""Qualtrics: a row for each rater and a column for each item, under two or three header rows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monitor.readers import names
from monitor.readers.codebook import Codebook
from monitor.readers.likeness import alike
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet, listed
from monitor.readers.tools.export import exported, parsed, respelled, ticked_labels, without_free_text

Ids = Mapping[str, Mapping[str, Any]]  # by column, the JSON of the third header row

_OWN_COLUMNS = re.compile(
    r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration \(in seconds\)|Finished|ResponseI[dD]|Recipient\w+"
    r"|ExternalReference|Location\w+|DistributionChannel|UserLanguage|Q_\w+|SC\d+"
    r"|.*(_TEXT|_DO|_DO_.*|_(First|Last) Click|_Page Submit|_Click Count)"
)
_NOT_A_RESPONSE = r"(?i).*(preview|test|spam).*|1|2|8|9|12|17|40"  # a `Status`, in words or as its code
LOOPED = re.compile(r"(\d+)[_ ](.+)")
_UNANSWERED = "-99"  # what an option of the export writes for a question that was seen and skipped


def from_survey(sheet: Sheet, options: ReadOptions, _codebook: Codebook) -> Sheet | None:
    if not (headers := _below_headers(sheet)):
        return None
    sheet, wordings, ids = headers
    if "Status" in sheet.cells:
        sheet = sheet.without(sheet["Status"].fitting(_NOT_A_RESPONSE), "previews or spam")
    if "Finished" in sheet.cells and (
        count := sheet["Finished"].where(lambda cell: cell.lower() in ("false", "0")).sum()
    ):
        sheet = sheet.noting(f"Unfinished responses: {count:,}. The answers that they give are read.")

    asked = [name for name in sheet.names if not _OWN_COLUMNS.fullmatch(name)]
    sheet = _without_unanswered(sheet, asked)
    rater = options.rater or _rater(sheet, {name: wordings[name] for name in asked})
    time = next((name for name in ("EndDate", "RecordedDate") if name in sheet.cells), None)
    item = next((name for name in asked if names.role_of(name) == "item" and names.squeeze(name) != "id"), None)
    questions = [name for name in asked if name not in (rater, item) and (not ids or "QID" in _import_id(ids, name))]
    sheet, questions = _with_tick_boxes(sheet, questions, ids)
    sheet, answers = without_free_text(sheet, questions, options)
    if item or options.item:  # a response for each item
        layout = {"item": (item,) if item else (), "value": tuple(name for name in answers if name not in options.item)}
    else:
        layout = {"item_columns": tuple(list(filter(LOOPED.fullmatch, answers)) or alike(sheet, answers))}
        if (others := [name for name in answers if name not in layout["item_columns"]]) and not options.item_columns:
            sheet = sheet.noting(f"Questions unlike the rest are read only with --item-columns: {listed(others)}.")
        if not options.item_columns and not options.value:
            loops = filter(None, map(LOOPED.fullmatch, answers))
            sheet = replace(sheet, questions={loop[0]: (loop[1], loop[2]) for loop in loops})
    timezone = ids.get(time or "", {}).get("timeZone")
    zone = timezone if isinstance(timezone, str) and timezone != "Z" else None
    return exported(sheet, "Qualtrics", (), rater=rater, time=time, timezone=zone, **layout)


def _below_headers(sheet: Sheet) -> tuple[Sheet, dict[str, str], Ids] | None:
    """The responses, each column's wording and its ids. None unless this is a survey."""
    start = zip(*(cells[:5].to_pylist() for cells in sheet.cells.values()), strict=True)
    first = [at for at, row in enumerate(start) if "".join(row).strip()]
    if not first:
        return None
    top = {name: [cells[at].as_py() for at in (*first, *first)[:2]] for name, cells in sheet.cells.items()}
    has_ids = any('"ImportId"' in second for _, second in top.values())
    if not has_ids and top.get("ResponseId", [""])[0] != "Response ID":  # workbooks lack the third row
        return None
    sheet = respelled(sheet, ("Status", "Finished", "EndDate", "RecordedDate", "ResponseId"))
    top = dict(zip(sheet.names, top.values(), strict=True))
    ids = {name: found for name, (_, second) in top.items() if has_ids and isinstance(found := parsed(second), dict)}
    responses = sheet.without(np.arange(len(sheet)) <= max(first[: 1 + has_ids]))
    return responses, {name: wording for name, (wording, _) in top.items()}, ids


def _import_id(ids: Ids, name: str) -> str:
    return str(ids.get(name, {}).get("ImportId"))


def _without_unanswered(sheet: Sheet, asked: Sequence[str]) -> Sheet:
    """Beside other numbers far below zero, as on a slider from -100, it may be an answer."""
    negative = {cell for name in asked for cell in sheet[name].distinct() if re.fullmatch(r"-\d\d", cell)}
    if negative != {_UNANSWERED}:
        return sheet
    sheet = sheet.with_columns(
        {name: sheet[name].map(lambda cell: "" if cell == _UNANSWERED else cell) for name in asked}
    )
    return sheet.noting(f"{_UNANSWERED} is taken as a question that was left unanswered.")


def _with_tick_boxes(sheet: Sheet, questions: Sequence[str], ids: Ids) -> tuple[Sheet, list[str]]:
    """A question with several answers can be split into `Q1_1, Q1_2`, a column for each choice. This joins them."""
    boxes: dict[str, dict[str, str]] = defaultdict(dict)
    for name in questions:
        if "choiceId" in ids.get(name, {}) and "_" in name:
            question, _, choice = name.rpartition("_")
            boxes[question][choice] = name
    for question, choices in boxes.items():
        ticked = ticked_labels(
            {choice: sheet[name].where(lambda cell: cell != "0") for choice, name in choices.items()}
        )
        seen = np.any([sheet[name].filled for name in choices.values()], axis=0)
        sheet = sheet.with_columns({question: ticked.blanked(~seen)})
    joined = {name: question for question, choices in boxes.items() for name in choices.values()}
    return sheet, list(dict.fromkeys(joined.get(name, name) for name in questions))


def _rater(sheet: Sheet, questions: dict[str, str]) -> str | None:
    """A question that asks who is rating, else whom the survey was sent to, else the response itself."""
    asks_who = r"(?i).{0,30}\b(your|rater|coder|annotator|reviewer|judge)\b.{0,12}\b(name|id|initials|number)\b.{0,15}"
    for name, wording in questions.items():
        if "rater" in (names.role_of(name), names.role_of(wording)) or re.fullmatch(asks_who, wording.strip()):
            return name
    known = (name for name in ("ExternalReference", "RecipientEmail", "ResponseId") if name in sheet.cells)
    return next((name for name in known if sheet[name].where(lambda cell: cell.strip("*")).all()), None)  # *: withheld
