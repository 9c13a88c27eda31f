"""Charts as SVG, for documents that hold no scripts."""

import vl_convert

from monitor.services.insight.trends import Trend

from .trend import trend_chart

WIDTH, HEIGHT = 760, 200


def trend_svg(trend: Trend) -> str:
    chart = trend_chart(trend, HEIGHT).properties(width=WIDTH).configure_view(stroke=None)
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), allowed_base_urls=[])
