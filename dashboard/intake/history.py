"""Past imports, and taking one back or accepting its revisions."""

import pandas as pd
import streamlit as st

from monitor.services.access import Study
from monitor.services.importing.history import Import, accept_revisions, history, undo_import

from ..filters import bar
from ..text import count, day, plain
from ..widgets import act, table
from .upload import forget_trial


def history_section(study: Study) -> None:
    if not (imports := history(study)):
        return
    st.subheader("History", anchor=False)
    rows = [
        {
            "Import": each.id,
            "When (UTC)": f"{day(each.imported_at)} {each.imported_at:%H:%M}",
            "From": each.source,
            "By": each.author,
            "Brought": f"Undone on {day(each.undone_at)}" if each.undone_at else _brought(each),
        }
        for each in imports
    ]
    table(pd.DataFrame(rows), height=300 if rows[7:] else "auto")
    if standing := {each.id: each for each in imports if not each.undone_at}:
        with bar():
            chosen = st.selectbox(
                "An earlier import",
                list(standing),
                format_func=lambda id_: f"{id_}: {standing[id_].source}",
                width=360,
            )
            _actions(study, standing[chosen])


def _brought(each: Import) -> str:
    said = [f"{n:,} {outcome}" for outcome, n in each.summary.counts.items() if n]
    said += [count(each.summary.references, "reference value")] if each.summary.references else []
    return ", ".join(said) or "details of items"


def _actions(study: Study, chosen: Import) -> None:
    with st.popover("Undo", icon=":material/undo:"):
        st.write(plain(f"This removes what import {chosen.id} brought: {_brought(chosen)}."))
        st.caption("Later imports that counted these ratings as already stored do not bring them back.")
        if st.button(f"Undo import {chosen.id}", type="primary"):
            forget_trial()
            act(lambda: undo_import(study, chosen.id), f"Import {chosen.id} is undone.")
    if revised := chosen.summary.counts.get("revised"):
        with st.popover(f"Accept {count(revised, 'revision')}", icon=":material/edit:"):
            st.write(
                "Only if the first values were entry errors: the new ones then replace them in every figure. "
                "Values that were changed after a discussion would inflate agreement."
            )
            if st.button("They were entry errors", type="primary"):
                forget_trial()
                act(lambda: accept_revisions(study, chosen.id), lambda done: f"Ratings: {done.tally()}.")
