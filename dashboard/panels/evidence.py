"""What a finding rests on: the trend with its onset, the ratings before and since, and example items."""

import streamlit as st

from monitor.services.access import Study
from monitor.services.findings import Finding
from monitor.services.insight.axis import Span
from monitor.services.insight.evidence import Evidence, evidence
from monitor.services.insight.measures import Measure
from monitor.services.insight.prevalence import prevalence
from monitor.services.insight.trends import trend

from ..charts.differences import differences_chart
from ..charts.prevalence import prevalence_chart
from ..navigation import link
from ..text import count, plain
from ..widgets import chart
from .comparisons import show_comparison, show_examples
from .estimates import spelled, spelled_amount
from .trends import show_trend


def show_evidence(study: Study, finding: Finding, measure: Measure) -> None:
    over_time = trend(study, finding.variable, measure, finding.raters)
    show_trend(over_time, height=320)
    if finding.kind == "unchecked":
        link("planner", "Plan some double-coding")
    if finding.kind in ("case_mix", "team_drift") and len((mix := prevalence(study, finding.variable)).rows):
        st.subheader("What the team rated", anchor=False)
        chart(prevalence_chart(mix, over_time.span))
    if found := evidence(study, finding):
        _before_and_since(found, finding, measure, over_time.span)
        if len(found.examples):
            st.subheader("Examples", anchor=False)
            show_examples(found.examples, found.since)


def _before_and_since(found: Evidence, finding: Finding, measure: Measure, span: Span) -> None:
    is_measured = found.whole.timeline.scale.is_measurement
    since = f"From {finding.since} until it ended" if finding.recovered_moment else f"Since {finding.since}"
    periods = {title: each for title, each in (("Before", found.before), (since, found.since)) if len(each)}
    for column, (title, compared) in zip(st.columns(2, gap="large"), periods.items(), strict=False):
        with column:
            st.subheader(plain(title), anchor=False)
            figure = spelled(compared.agreement(measure), measure)
            st.caption(plain(f"{measure.label} {figure} on {count(len(compared), 'rating')}"))
            if is_measured:
                st.markdown(plain(f"Mean difference: {spelled_amount(compared.severity())}"))
            else:
                show_comparison(compared, found.whole)
    if is_measured:
        chart(differences_chart(found.before, found.since, span))
