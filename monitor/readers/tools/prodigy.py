"""Prodigy's `db-out`: choices, and labels that are accepted or rejected."""

import os
import re
from collections.abc import Sequence

from monitor.readers.records import Record
from monitor.readers.sheet import Sheet
from monitor.readers.tools.export import OUT_OF_SCOPE, exported
from monitor.readers.tools.nested import Flattened

TOOL = "Prodigy"
_REGION_VIEWS = ("_manual", "relations")
_NOT_DATA = {"answer", "accept", "options", "config", "spans", "tokens", "relations", "audio_spans", "label", "meta"}


def from_examples(file: str, examples: Sequence[Record], rows: Sequence[int]) -> Sheet:
    flat = Flattened()

    def add_example(example: Record) -> None:
        view = str(example.get("_view_id"))
        if view == "review":  # made with the raters' answers in sight
            flat.left_out["reviews"] += 1
            return
        regions = sum(len(example.get(field) or ()) for field in ("spans", "relations", "audio_spans"))
        if example.get("label") and not view.endswith(_REGION_VIEWS):  # spans only highlight what a pattern matched
            regions = 0
        flat.left_out[OUT_OF_SCOPE] += regions
        answer, is_choice = example.get("answer"), "options" in example or "accept" in example
        if answer not in ("accept", "reject") or (is_choice and answer == "reject"):
            flat.left_out["rejected" if answer == "reject" else "ignored"] += 1
            return
        if is_choice:
            multiple = (example.get("config") or {}).get("choice_style") == "multiple"
            flat.levels["accept"] = "multilabel" if multiple else flat.levels.get("accept")
            answers = {"accept": _chosen(example) or None}
        elif regions or view.endswith(_REGION_VIEWS):
            return
        else:
            variable = str(example.get("label") or "answer")
            flat.levels[variable] = None
            answers = {variable: answer}
        about = {
            "_input_hash": example["_input_hash"],  # `_task_hash` changes with the options shown
            "_annotator_id": example.get("_annotator_id") or example.get("_session_id"),
            "_timestamp": example.get("_timestamp"),
        }
        data = {name: value for name, value in example.items() if name not in _NOT_DATA and name[:1] != "_"}
        if str(data.get("image", "")).startswith("data:"):  # the picture itself
            del data["image"]
        flat.add(about, answers, data | {f"meta.{name}": value for name, value in (example.get("meta") or {}).items()})

    sheet = flat.read(file, TOOL, examples, rows, add_example)
    named = len(sheet) > 0 and len(sheet["_annotator_id"].texts) > 0
    if named:
        sessions = sheet["_annotator_id"]
        sheet = sheet.with_columns({"_annotator_id": sessions.map(_raters(sessions.distinct()).__getitem__)})
    data = [name for name in sheet.names if name[:1] != "_" and name not in sheet.declared]
    rater = "_annotator_id" if named else None
    return exported(sheet, TOOL, data, item=("_input_hash",), rater=rater, time="_timestamp")


def _chosen(example: Record) -> list[object]:
    """Options that are only numbered are known by their text."""
    texts = {option.get("id"): option.get("text") for option in example.get("options") or ()}
    return [one if isinstance(one, str) else texts.get(one) or one for one in example.get("accept") or ()]


def _raters(sessions: list[str]) -> dict[str, str]:
    """A session is `dataset-rater`, and either name may have hyphens of its own."""
    last = {one: one if re.search(r"\d\d-\d\d-\d\d$", one) else one.rpartition("-")[2] or one for one in sessions}
    dataset = os.path.commonprefix(sessions).rpartition("-")[0]  # noqa: RUF071
    if dataset and len(set(last.values())) < len(last):
        return {one: one.removeprefix(f"{dataset}-") for one in sessions}
    return last
