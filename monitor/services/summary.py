"""A variable's overall agreement, as `agree` and `status` print it."""

from typing import Any

import numpy as np

from monitor.services.grouping import first_alike
from monitor.services.timeline import Timeline
from monitor.stats.intra import intra_rater
from monitor.stats.summary import Agreement, summarise


def overall(timeline: Timeline) -> Agreement:
    ledger = timeline.ledger
    ratings = timeline.ratings(timeline.counted)
    return summarise(ratings, timeline.scale, ledger.rater_names, name=timeline.variable.name, master=ledger.master)


def describe_variable(timeline: Timeline) -> dict[str, Any]:
    """`overall`, with what it left out and the raters' agreement with themselves."""
    repeats = np.flatnonzero(~timeline.first & ~timeline.training & ~timeline.calibration)
    left_out = {
        "calibration": int(timeline.calibration.sum()),
        "training": int(timeline.training.sum()),
        "repeats": len(repeats),
        "models": int((timeline.production & ~timeline.by_team).sum()),
    }
    earliest = repeats[first_alike(timeline.item[repeats], timeline.rater[repeats]) == np.arange(len(repeats))]
    with_themselves = (
        intra_rater(
            timeline.ratings(timeline.production),
            timeline.ratings(earliest),
            timeline.scale,
            timeline.ledger.rater_names,
        )
        if len(earliest)
        else []
    )
    return overall(timeline).to_dict() | {"left_out": left_out, "intra_rater": with_themselves}
