"""The full report of CrowdFlower, Figure Eight and Appen."""

from monitor.readers.codebook import Codebook
from monitor.readers.coding import list_text
from monitor.readers.labels import written_list
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet
from monitor.readers.tools.export import answers_among, exported, without_free_text


def from_report(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> Sheet | None:
    if not {"_unit_id", "_worker_id"} <= set(sheet.names):
        return None
    columns = [name for name in sheet.names if name[:1] != "_" and not name.endswith(("_gold", "_gold_reason"))]
    differing = answers_among(sheet, columns, "_unit_id", codebook)
    questions = [name for name in columns if name in differing or f"{name}_gold" in sheet.cells]
    sheet, answers = without_free_text(sheet, questions, options)
    for name in {*answers, *filter(None, map(sheet.find, options.value))}:
        changed = {name: sheet[name].map(_as_list)}
        if (gold := f"{name}_gold") in sheet.cells:
            changed[gold] = sheet[gold].map(_as_list)
            if not changed[name].where(_is_several).any():  # a test question that accepts several answers has no one
                changed[gold] = changed[gold].blanked(changed[gold].where(_is_several))
        sheet = sheet.with_columns(changed)
    if "_id" in sheet.cells:
        sheet = sheet.with_columns({"source_id": sheet["_id"]})
    if "_tainted" in sheet.cells and (count := sheet["_tainted"].where(lambda cell: cell.lower() == "true").sum()):
        sheet = sheet.noting(
            f"Judgments of workers who failed the test questions ('_tainted'): {count:,}. They are read."
        )
    if not options.item:
        sheet = sheet.noting("'_unit_id' changes between jobs. To join jobs, name a column of your own with --item.")
    data = [name for name in columns if name not in questions]
    defaults = {"item": ("_unit_id",), "rater": "_worker_id", "time": "_created_at", "date_order": "mdy"}
    return exported(sheet, "Appen (CrowdFlower)", data, value=answers, **defaults)


def _as_list(cell: str) -> str:
    """Tick boxes come as a JSON list, or a line each."""
    return list_text(cell.splitlines()) if "\n" in cell and written_list(cell) is None else cell


def _is_several(cell: str) -> bool:
    return len(written_list(cell) or ()) > 1
