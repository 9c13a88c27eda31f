"""Label Studio: full JSON and its API, and the flat JSON-MIN and CSV."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from monitor.readers.cell_text import cell_text
from monitor.readers.codebook import Codebook, Entry
from monitor.readers.options import ReadOptions
from monitor.readers.records import Record
from monitor.readers.sheet import Sheet
from monitor.readers.tools.export import OUT_OF_SCOPE, answers_among, exported, parsed, without_free_text
from monitor.readers.tools.nested import Flattened
from monitor.stats.ratings import Level

TOOL = "Label Studio"
_CONTROLS: dict[str, Level | None] = {"choices": None, "taxonomy": None, "rating": "ordinal", "number": "interval"}
_REGION_FIELDS = {"start", "x", "points", "rle", "ranges", "sequence"}
_OWN_COLUMNS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}


def from_tasks(
    file: str, tasks: Sequence[Record], rows: Sequence[int], options: ReadOptions, _config: str | None = None
) -> Sheet:
    """Drafts and predictions stand apart from a task's annotations, and are not read."""
    flat = Flattened()

    def add_task(task: Record) -> None:
        annotations = task.get("annotations") or task.get("completions") or ()
        # People can star one annotation of a task. Importing annotations stars them all, and that means nothing.
        has_reference = sum(bool(annotation.get("ground_truth")) for annotation in annotations) == 1
        for annotation in annotations:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                flat.left_out["cancelled"] += 1
                continue
            answers = {}
            for result in annotation.get("result") or ():
                if control := _control(result.get("value")):
                    variable = str(result["from_name"])
                    flat.levels[variable] = _CONTROLS[control]
                    answers[variable] = _answer(control, result["value"])
                else:
                    flat.left_out[OUT_OF_SCOPE] += 1
            if not annotation.get("result"):
                flat.left_out["empty"] += 1
            if has_reference and annotation.get("ground_truth"):
                answers |= {f"{variable}_reference": answer for variable, answer in answers.items()}
            who = annotation.get("completed_by")
            about = {
                "id": task["id"],
                "annotator": (who.get("email") or who["id"]) if isinstance(who, Mapping) else who,
                "annotation_id": annotation.get("id"),
                "created_at": annotation.get("created_at"),
            }
            if answers:
                flat.add(about, answers, task.get("data") or {})

    sheet = flat.read(file, TOOL, tasks, rows, add_task)
    return _exported(sheet, sheet.defaults.value, options)


def from_table(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> Sheet | None:
    if not {"id", "annotator", "annotation_id"} <= set(sheet.names) or not {"lead_time", "updated_at"} & {*sheet.names}:
        return None
    sheet = sheet.without(sheet["id"].filled & ~sheet["annotation_id"].filled)  # tasks that nobody has opened
    columns = [name for name in sheet.names if name not in _OWN_COLUMNS]
    controls, regions = {}, Counter[str]()
    for name in columns:
        results = [result for cell in sheet[name].distinct() for result in _results(cell)]
        if control := next(filter(None, map(_control, results)), None):
            controls[name] = control
        elif any(not _REGION_FIELDS.isdisjoint(result) for result in results):
            regions[name] = sum(len(_results(cell)) for cell in sheet[name].cells().to_pylist())
    plain = [name for name in columns if name not in controls and name not in regions]
    sheet, choices = without_free_text(sheet, answers_among(sheet, plain, "id", codebook), options)
    answers = [name for name in columns if name in controls or name in choices]
    named = filter(None, map(sheet.find, options.value))
    sheet = sheet.with_columns({name: sheet[name].map(_flat_answer) for name in {*answers, *named}})
    sheet = replace(
        sheet,
        declared={name: Entry(_CONTROLS[control]) for name, control in controls.items()},
        left_out={OUT_OF_SCOPE: regions.total()},
    )
    if not options.value:
        sheet = sheet.noting(
            "This format mixes answers with task data, so a choice on which nobody ever differs is read only if "
            "--value or the codebook names it. The full JSON export has no such gap."
        )
    return _exported(sheet, tuple(answers), options)


def _exported(sheet: Sheet, answers: tuple[str, ...], options: ReadOptions) -> Sheet:
    data = [name for name in sheet.names if name not in (*_OWN_COLUMNS, *answers, *options.value)]
    if "annotation_id" in sheet.cells:
        sheet = sheet.with_columns({"source_id": sheet["annotation_id"]})
    sheet = exported(sheet, TOOL, data, item=("id",), rater="annotator", time="created_at", value=answers)
    if options.rater_from_file:  # each rater's own install numbers the tasks its own way
        item = sheet.defaults.link or sheet.defaults.text or "id"
        return replace(sheet, defaults=replace(sheet.defaults, item=(item,)))
    if len(sheet) and sheet["annotator"].distinct() == ["1"]:
        return sheet.noting("Every annotator is '1'. If each rater has their own install, use --rater-from-file.")
    return sheet


def _control(value: object) -> str | None:
    """The control that gave a result, if it rates the whole task and not a region of it."""
    if not isinstance(value, Mapping) or not _REGION_FIELDS.isdisjoint(value):
        return None
    return next((control for control in _CONTROLS if control in value), None)


def _answer(control: str, value: Record) -> object:
    answer = value[control]
    if isinstance(answer, list):  # a taxonomy and nested choices give paths
        answer = [" > ".join(map(cell_text, path)) if isinstance(path, list) else path for path in answer]
    return None if answer == [] else answer


def _results(cell: str) -> list[dict[str, Any]]:
    results = parsed(cell)
    return [one for one in (results if isinstance(results, list) else [results]) if isinstance(one, dict)]


def _flat_answer(cell: str) -> str:
    """A single choice is bare text, and all else is the JSON of its results."""
    if not (results := _results(cell)):
        return cell_text(parsed(cell) or [cell])
    return next((cell_text(_answer(control, one)) for one in results if (control := _control(one))), "")
