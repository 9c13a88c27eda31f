"""Qualtrics: a row for each rater and a column for each item, under two or three header rows."""

import re

import numpy as np

from monitor.readers import names
from monitor.readers.codebook import Codebook
from monitor.readers.likeness import alike
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet, listed
from monitor.readers.tools.export import exported, parsed, respelled, without_free_text

_OWN_COLUMNS = re.compile(
    r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration \(in seconds\)|Finished|ResponseI[dD]|Recipient\w+"
    r"|ExternalReference|Location\w+|DistributionChannel|UserLanguage|Q_\w+|SC\d+"
    r"|.*(_TEXT|_DO|_DO_.*|_(First|Last) Click|_Page Submit|_Click Count)"
)
_NOT_RESPONSES = {"survey preview", "survey test", "spam", "survey preview spam", "1", "2", "8", "9"}  # words or codes


def from_survey(sheet: Sheet, options: ReadOptions, _codebook: Codebook) -> Sheet | None:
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
    about = {name: found for name, (_, second) in top.items() if has_ids and isinstance(found := parsed(second), dict)}
    sheet = sheet.without(np.arange(len(sheet)) <= max(first[: 1 + has_ids]))
    if "Status" in sheet.cells:
        sheet = sheet.without(
            sheet["Status"].where(lambda status: status.lower() in _NOT_RESPONSES), "previews or spam"
        )
    if "Finished" in sheet.cells and (
        count := sheet["Finished"].where(lambda cell: cell.lower() in ("false", "0")).sum()
    ):
        sheet = sheet.noting(f"Unfinished responses: {count:,}. The answers that they give are read.")

    asked = [name for name in sheet.names if not _OWN_COLUMNS.fullmatch(name)]
    rater = options.rater or _rater(sheet, {name: top[name][0] for name in asked})
    time = next((name for name in ("EndDate", "RecordedDate") if name in sheet.cells), None)
    timezone = about.get(time or "", {}).get("timeZone")
    item = next((name for name in asked if names.role_of(name) == "item" and names.squeeze(name) != "id"), None)
    questions = [name for name in asked if not about or str(about.get(name, {}).get("ImportId")).count("QID")]
    sheet, answers = without_free_text(sheet, [name for name in questions if name not in (rater, item)], options)
    if item or options.item:  # a response for each item
        layout = {"item": (item,) if item else (), "value": tuple(name for name in answers if name not in options.item)}
    else:
        looped = [name for name in answers if re.fullmatch(r"\d+_.+", name)]
        layout = {"item_columns": tuple(looped or alike(sheet, answers))}
        if (others := [name for name in answers if name not in layout["item_columns"]]) and not options.item_columns:
            sheet = sheet.noting(f"Questions unlike the rest are read only with --item-columns: {listed(others)}.")
    zone = timezone if isinstance(timezone, str) and timezone != "Z" else None
    return exported(sheet, "Qualtrics", (), rater=rater, time=time, timezone=zone, **layout)


def _rater(sheet: Sheet, questions: dict[str, str]) -> str | None:
    """A question that asks who is rating, else whom the survey was sent to, else the response itself."""
    asks_who = r"(?i).{0,30}\b(your|rater|coder|annotator|reviewer|judge)\b.{0,12}\b(name|id|initials|number)\b.{0,15}"
    for name, wording in questions.items():
        if "rater" in (names.role_of(name), names.role_of(wording)) or re.fullmatch(asks_who, wording.strip()):
            return name
    known = (name for name in ("ExternalReference", "RecipientEmail", "ResponseId") if name in sheet.cells)
    return next((name for name in known if sheet[name].where(lambda cell: cell.strip("*")).all()), None)  # *: withheld
