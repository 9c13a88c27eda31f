"""Argilla 2: `records.to_json()`, and the flattened columns of `to_datasets()`."""

from collections.abc import Mapping, Sequence

from monitor.readers.codebook import Codebook
from monitor.readers.coding import label_list
from monitor.readers.column import Column
from monitor.readers.options import ReadOptions
from monitor.readers.records import Record
from monitor.readers.sheet import Sheet
from monitor.readers.tools.export import OUT_OF_SCOPE, exported, parsed, without_free_text
from monitor.readers.tools.nested import Flattened
from monitor.stats.ratings import Level

TOOL = "Argilla"
_USERS = ".responses.users"
_LEVELS: dict[type, Level] = {list: "multilabel", int: "ordinal"}


def from_nested(file: str, records: Sequence[Record], rows: Sequence[int], options: ReadOptions) -> Sheet:
    flat = Flattened()

    def add_record(record: Record) -> None:
        by_user: dict[str, dict[str, object]] = {}
        for question, responses in (record.get("responses") or {}).items():
            for response in responses:
                value = response["value"]
                if response.get("status") in ("draft", "discarded"):
                    flat.left_out[response["status"]] += 1
                elif isinstance(value, list) and any(isinstance(part, Mapping) for part in value):
                    flat.left_out[OUT_OF_SCOPE] += len(value)
                else:
                    flat.levels[question] = _LEVELS.get(type(value)) or flat.levels.get(question)
                    by_user.setdefault(str(response["user_id"]), {})[question] = value
        data = {**(record.get("fields") or {}), **(record.get("metadata") or {})}
        for user, answers in by_user.items():
            flat.add({"id": record["id"], "user_id": user}, answers, data)

    sheet = flat.read(file, TOOL, records, rows, add_record)
    data = [name for name in sheet.names if name not in ("id", "user_id", *sheet.declared)]
    rankings = [name for name in sheet.declared if _is_ranking(sheet[name])]
    for name in rankings:
        sheet = sheet.counting("rankings (not supported)", int(sheet[name].filled.sum()))
    sheet, answers = without_free_text(sheet, [name for name in sheet.declared if name not in rankings], options)
    return exported(sheet, TOOL, data, item=("id",), rater="user_id", value=answers)


def from_table(sheet: Sheet, options: ReadOptions, _codebook: Codebook) -> Sheet | None:
    questions = [name.removesuffix(_USERS) for name in sheet.names if name.endswith(_USERS)]
    if not questions or "id" not in sheet.cells:
        return None
    fields = [name for name in sheet.names if ".responses" not in name and ".suggestion" not in name]
    fields = [name for name in fields if name not in ("id", "status", "_server_id", "inserted_at", "updated_at")]

    def responses(row: Mapping[str, str], question: str) -> list[Record]:
        values, users, states = (parsed(row.get(f"{question}.responses{end}", "")) for end in ("", ".users", ".status"))
        answers = zip(values or (), users or (), [*(states or ()), *[None] * len(users or ())], strict=False)
        return [{"value": value, "user_id": user, "status": state} for value, user, state in answers]

    cells = zip(*(column.to_pylist() for column in sheet.cells.values()), strict=True)
    records = [
        {
            "id": row["id"],
            "fields": {name: row[name] for name in fields},
            "responses": {question: responses(row, question) for question in questions},
        }
        for row in (dict(zip(sheet.names, values, strict=True)) for values in cells)
    ]
    return from_nested(sheet.file, records, sheet.rows.tolist(), options)


def _is_ranking(answers: Column) -> bool:
    """The same labels in several orders. As sets of labels they would always agree."""
    return len(answers.texts) > 1 and len({frozenset(label_list(one) or [one]) for one in answers.distinct()}) == 1
