"""How far a rater's measurements lie from their yardstick's, over time."""

import altair as alt
import pandas as pd

from monitor.services.insight.axis import Span
from monitor.services.insight.comparison import Comparison

from .over_time import GUTTER, across, layer, place, x_axis
from .theme import BLUE, GREY, ORANGE

MOST_DOTS = 800  # of each period


def differences_chart(before: Comparison, since: Comparison, span: Span) -> alt.LayerChart:
    """A dot for each item, and a line at each period's mean."""
    axis = {"title": f"{since.subject} − {since.yardstick}", "minExtent": GUTTER - 20, "tickCount": 6}
    x, y = x_axis(span), {"field": "difference", "type": "quantitative", "axis": axis}
    layers = [layer(pd.DataFrame({"difference": [0.0]}), {"type": "rule", "color": GREY}, y=y)]
    for period, colour in ((before, BLUE), (since, ORANGE)):
        if len(period):
            moment = period.timeline.moment[period.position]
            rows = pd.DataFrame({"x": place(span, moment), "difference": period.own - period.other})
            dots = rows.iloc[:: -(-len(rows) // MOST_DOTS)]
            mean = rows.iloc[[0, -1]].assign(difference=rows["difference"].mean())
            layers += [
                layer(dots, {"type": "circle", "color": colour, "opacity": 0.35, "size": 22}, x=x, y=y),
                layer(mean, {"type": "line", "color": colour, "strokeWidth": 3}, x=x, y=y),
            ]
    return across(span, layers, 300)
