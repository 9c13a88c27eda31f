"""Colours that stay apart for colour-blind readers, and that read on both a light and a dark page.

Axes and legends take their colour from the page, so a chart need not know which theme is in use.
"""

from typing import Any

import pandas as pd

BLUE = "#2f7fc1"  # the figure that a chart is about; good
ORANGE = "#d9661f"  # alerts; below target
GREEN = "#12996f"  # events; recovery
GREY = "#7d8794"  # targets, comparisons and annotations
BAND_OPACITY = 0.2

CATEGORIES = (BLUE, "#e69f00", GREEN, "#cc79a7", "#56b4e9", ORANGE, "#8a6fd1", "#b5a642", GREY)

# Cells are opaque and pale enough for INK, whatever the page behind them.
INK = "#16202b"
POOR_TO_GOOD = ("#ec9455", "#f3f0ea", "#6aaee0")
UNSURE = "#d9dde2"


def agreement_colours(title: str, target: float | None, values: "pd.Series[float]") -> dict[str, Any]:
    """The colour channel of a `value`: orange below the target, pale at it, blue above. A percentage has no target."""
    middle = target or 0.75
    poor = min(middle - 0.25, float(values.quantile(0.05)))
    scale = {"domain": [poor, middle, 1], "range": list(POOR_TO_GOOD), "clamp": True, "interpolate": "rgb"}
    steps = [poor, (poor + middle) / 2, middle, (middle + 1) / 2, 1]
    legend = {"type": "symbol", "symbolType": "square", "symbolSize": 200, "symbolOpacity": 1, "values": steps}
    words = {"title": title, "titleOrient": "left", "orient": "bottom", "format": ".2f" if target else ".0%"}
    return {"field": "value", "type": "quantitative", "scale": scale, "legend": legend | words}
