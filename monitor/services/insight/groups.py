"""The groups that items carry, such as site or language, and the rolling figures within one."""

import json
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from monitor.errors import NotFoundError
from monitor.services.access import Study
from monitor.services.fold import window_plan
from monitor.services.grouping import positions_in
from monitor.services.ledger import Ledger
from monitor.services.loading import snapshot
from monitor.services.studies import settings
from monitor.services.timeline import Timeline
from monitor.stats.ratings import Ints, Mask
from monitor.stats.windows import Rolling, rolling
from monitor.store import items

ROLLINGS_KEPT = 8


@dataclass(frozen=True)
class _Groups:
    combination: Ints  # by item; -1 for an item in no group
    combinations: dict[str, list[int]]  # by group, as "site: Leeds"
    rolled: dict[tuple[int, str], Rolling] = field(default_factory=dict)


_known: WeakKeyDictionary[Ledger, _Groups] = WeakKeyDictionary()


def list_groups(study: Study) -> list[str]:
    return sorted(_groups(study, snapshot(study).ledger).combinations, key=str.casefold)


def in_group(study: Study, timeline: Timeline, group: str | None) -> Mask:
    """The production ratings of that group's items, or of all."""
    if group is None:
        return timeline.production
    groups = _groups(study, timeline.ledger)
    if group not in groups.combinations:
        raise NotFoundError(f"There is no group {group!r} in this study.")
    return timeline.production & np.isin(groups.combination, groups.combinations[group])[timeline.item]


def rolling_in_group(study: Study, timeline: Timeline, group: str) -> tuple[Rolling, Ints]:
    """With the moments of the ratings that it is made of."""
    ledger, which = timeline.ledger, in_group(study, timeline, group)
    rolled, key, moment = _groups(study, ledger).rolled, (timeline.variable.id, group), timeline.moment[which]
    if (found := rolled.get(key)) is None:
        if len(rolled) >= ROLLINGS_KEPT:
            rolled.clear()
        plan, ratings = window_plan(timeline, settings(study)), timeline.ratings(which)
        found = rolling(ratings, moment, timeline.scale, plan, master=ledger.master, outsiders=ledger.outsiders)
        rolled[key] = found
    return found, moment


def _groups(study: Study, ledger: Ledger) -> _Groups:
    if ledger not in _known:
        with study.reading() as connection:
            grouped = items.detail(connection, study.id, "groups")
        codes, spelled = pd.factorize(grouped["value"])
        combinations: dict[str, list[int]] = {}
        for code, text in enumerate(spelled):
            for name, value in json.loads(text).items():
                combinations.setdefault(f"{name}: {value}", []).append(code)
        _known[ledger] = _Groups(np.append(codes, -1)[positions_in(ledger.item_ids, grouped["id"])], combinations)
    return _known[ledger]
