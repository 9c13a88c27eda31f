"""Undoing an import, so that the study is as if it had never been made."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from monitor.errors import NotFoundError, UserError
from monitor.readers.coding import encode
from monitor.services.access import Study, now
from monitor.services.codebook import declare, read_variables, saved_entry
from monitor.services.declared import merges_by_import
from monitor.services.importing.history import Import, as_import
from monitor.services.importing.replay import Replay
from monitor.services.importing.summary import EXAMPLES
from monitor.services.ledger import Variable
from monitor.services.studies import study_row
from monitor.store import ratings, records, studies, undo
from monitor.store.records import Row
from monitor.store.schema.ratings import imports
from monitor.store.schema.studies import studies as study_table


@dataclass(frozen=True)
class Undone(Import):
    staying: dict[int, int]  # by later import: the ratings that it had as duplicates, and now stores
    also_undone: list[int]  # the imports that had accepted its revisions

    def remarks(self) -> list[str]:
        said = []
        if self.staying:
            holders = ", ".join(map(str, list(self.staying)[:EXAMPLES])) + " and others" * (
                len(self.staying) > EXAMPLES
            )
            said.append(
                f"Ratings that stay, because a later import holds them too: {sum(self.staying.values()):,} "
                f"(import {holders})."
            )
        if self.also_undone:
            said.append(
                f"Its revisions had been accepted, so import {', '.join(map(str, self.also_undone))} is undone too."
            )
        return said


def undo_import(study: Study, import_id: int | None = None) -> Undone:
    """By default the latest that stands. Its entry stays in the history."""
    with study.writing() as connection:
        which = {} if import_id is None else {"id": import_id}
        found = records.latest(connection, imports, 1, study_id=study.id, undone_at=None, is_idle=False, **which)
        if not found:
            raise NotFoundError(f"There is no import {f'{import_id} ' if which else ''}to undo in this study.")
        accepting = records.find(connection, imports, study_id=study.id, undone_at=None, accepts_import=found[0].id)
        for each in reversed(accepting):
            _undo(connection, study, each.id)
        staying = _undo(connection, study, found[0].id)
        undone = as_import(records.find(connection, imports, id=found[0].id)[0])
    return Undone(**vars(undone), staying=staying, also_undone=[each.id for each in accepting])


def _undo(connection: Connection, study: Study, import_id: int) -> dict[int, int]:
    every = records.find(connection, imports, study_id=study.id)
    row = next(each for each in every if each.id == import_id)
    others = [each for each in every if each.undone_at is None and each.id != import_id]
    later = [each for each in others if each.id > import_id]

    ratings.drop_blocks(connection, study.id, import_id)
    staying = Replay(connection, study, row, later).run()
    records.change(connection, imports, import_id, undone_at=now())
    _remove_names(connection, study, row, [each for each in every if each.undone_at], others)
    _restore_declarations(connection, study, row, later)
    studies.mark_changed(connection, study.id)
    study.record(connection, "undid an import", f"import {row.id}: {row.stored:,} ratings")
    return staying


def _remove_names(connection: Connection, study: Study, row: Row, undone: Sequence[Row], others: Sequence[Row]) -> None:
    """What it made and others still use is noted as `left`, and each later undo tries that again."""
    made: dict[str, list[Any]] = {name: list(row.before.get(name, [])) for name in undo.CREATED}
    made["items"] = [row.before["items"]] if "items" in row.before else []
    made["calibration_items"] = _members(row.before)
    for each in (each for each in undone if each.before.get("left")):
        for name, left in each.before["left"].items():
            made[name] += left
        records.change(connection, imports, each.id, before=each.before | {"left": {}})
    merges = merges_by_import(connection, study)
    needed = {
        # An import made under a merge may hold a spelling in its duplicates alone.
        "raters": {rater for each in others for pair in merges[each.id].items() for rater in pair},
        "calibration_items": [pair for each in others for pair in _members(each.before.get("restated", {}))],
    }
    left = undo.remove_unused(connection, study.id, made, needed)
    records.change(connection, imports, row.id, before=row.before | {"left": left})


def _members(notes: dict[str, Any]) -> list[tuple[int, int]]:
    return [(set_id, item_id) for set_id, item_ids in notes.get("calibration_items", []) for item_id in item_ids]


def _restore_declarations(connection: Connection, study: Study, row: Row, later: Sequence[Row]) -> None:
    """Each goes back to what it was, unless a later import made it too: then that one's undo takes it back."""
    notes = {each.id: each.before for each in records.find(connection, imports, study_id=study.id, undone_at=None)}
    notes = {each.id: notes[each.id] for each in later}
    untouched = repr(notes)
    if "read_options" in row.before:
        if heir := next((each for each in notes.values() if "read_options" in each), None):
            heir["read_options"] = row.before["read_options"]
        else:
            records.change(connection, study_table, study.id, read_options=row.before["read_options"])
    if "count_models" in row.before and not later:
        settings = study_row(connection, study).settings | {"count_models": row.before["count_models"]}
        records.change(connection, study_table, study.id, settings=settings)
    current = {variable.id: variable for variable in read_variables(connection, study)}
    for note in _entries(row.before):
        if variable := current.get(note[0]):
            _restore_entry(connection, study, variable, note, list(notes.values()))
    for each in later if repr(notes) != untouched else ():
        if notes[each.id] != each.before:
            records.change(connection, imports, each.id, before=notes[each.id])


def _entries(notes: dict[str, Any]) -> list[Any]:
    """Each is a variable's id, its entry before and after, and the fields that were stated, which 0001 did not note."""
    return [*notes.get("entries", []), *notes.get("restated", {}).get("entries", [])]


def _declared_fields(note: list[Any]) -> list[str]:
    _, before, after, *stated = note
    return [name for name in after if before[name] != after[name] or any(name in each for each in stated)]


def _restore_entry(
    connection: Connection, study: Study, variable: Variable, note: list[Any], later: Sequence[dict[str, Any]]
) -> None:
    """Field by field, except those that the lead has edited since."""
    _, before, after, *stated = note
    heirs = [each for notes in later for each in _entries(notes) if each[0] == variable.id]
    entry, imported = asdict(variable.entry), asdict(saved_entry(after))
    for name in _declared_fields(note):
        if heir := next((each for each in heirs if name in _declared_fields(each)), None):
            heir[1][name] = before[name]
        elif later and (not stated or (name not in stated[0] and _is_borne_out(connection, study, variable))):
            later[0].setdefault("entries", []).append([variable.id, after | {name: before[name]}, after, *stated])
        elif entry[name] == imported[name]:
            entry[name] = before[name]
    with suppress(UserError):  # later ratings need what it declared
        declare(connection, study, variable, saved_entry(entry))


def _is_borne_out(connection: Connection, study: Study, variable: Variable) -> bool:
    """Whether later imports would have come to the level that one took from its tool or from its numbers."""
    values = ratings.of_study(connection, study.id).filter(pc.field("variable_id") == variable.id)["value"]
    if variable.entry.level != "interval" or not len(values):
        return bool(len(values))
    return encode(pc.unique(values).cast(pa.string()), saved_entry({}))[0].is_measurement
