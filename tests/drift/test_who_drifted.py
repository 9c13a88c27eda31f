from dataclasses import replace

import numpy as np
import pytest

from benchmarks.drift_studies import DESIGNS, Design, Shift, simulate
from monitor.drift.wording import describe_remeasured
from tests.drift.studies import GRADES, LEANS, TEAM, found, sentence, summary, take

SCALES = {
    "nominal": TEAM,
    "ordinal": GRADES,
    "long ordinal": replace(GRADES, categories=20),
    "interval": replace(TEAM, level="interval"),
    "ratio": replace(TEAM, level="ratio"),
    "multi-label": replace(TEAM, level="multilabel", categories=3, noise=0.15),
    "30 categories": replace(TEAM, categories=30, skew=0.95, noise=0.18),
    "five an item": replace(TEAM, per_item=5, items=600),
    "15% overlap": replace(TEAM, overlap=0.15, items=9000),
    "lagging raters": replace(TEAM, lag=100),
    "clusters": replace(TEAM, cluster=10, items=2400),
}


@pytest.mark.parametrize("design", SCALES.values(), ids=SCALES)
def test_the_rater_who_drifts_is_named_and_nobody_else(design):
    stream, watch = simulate(design, 1, LEANS)
    (finding,) = found(stream, watch)
    assert (finding.kind, finding.rater, finding.recovered) == ("rater_drift", 1, None)
    assert stream.moment[finding.detected] > design.items / 2


@pytest.mark.parametrize("design", SCALES.values(), ids=SCALES)
def test_a_steady_study_raises_nothing(design):
    assert summary(design) == []


def test_strong_lasting_habits_are_rarely_taken_for_drift():
    designs = [replace(design, habits=0.3) for design in (TEAM, GRADES, SCALES["interval"])]
    assert sum(bool(found(*simulate(design, seed), "rater_drift")) for design in designs for seed in range(12)) <= 3


def test_the_finding_says_in_what_way_and_how_much():
    stream, watch = simulate(TEAM, 1, LEANS)
    (finding,) = found(stream, watch)
    assert finding.categories == (1,)
    assert finding.before < 0.05 < 0.2 < finding.after
    assert f"R1 codes {finding.after:.0%} of other items as 'b' (before: " in sentence(finding, stream, watch)


def test_a_confusion_on_a_long_scale_is_told_in_its_own_categories():
    stream, watch = simulate(replace(SCALES["30 categories"], items=5000, skew=1), 1)
    confused = (stream.rater == 2) & (stream.moment > 2500) & (stream.value == 17)
    (finding,) = found(replace(stream, value=np.where(confused, 26, stream.value)), watch)
    assert (finding.rater, finding.way.source, finding.way.target) == (2, 17, 26)


def test_onsets_are_close_to_the_truth():
    studies = [simulate(TEAM, seed, LEANS) for seed in range(7)]
    errors = [stream.moment[found(stream, watch, "rater_drift")[0].onset] - 800 for stream, watch in studies]
    assert np.median(np.abs(errors)) < 25


def test_two_drifters_are_both_named():
    assert sorted(summary(GRADES, LEANS, Shift((4,), lean=-0.8))) == [("rater_drift", 1), ("rater_drift", 4)]


def test_two_who_grow_careless_at_once_do_not_pass_for_the_team():
    studies = (simulate(Design(), seed, Shift((1, 2), noise=2)) for seed in range(12))
    named = [{finding.rater for finding in found(*study, "rater_drift")} for study in studies]
    assert named.count({1, 2}) >= 8


def test_a_slow_creep_is_caught():
    assert summary(replace(GRADES, items=8000), Shift((1,), lean=0.4, start=0.1, gradual=True)) == [("rater_drift", 1)]


def test_a_rater_recovers_and_can_drift_again():
    stream, watch = simulate(
        replace(GRADES, items=4000), 1, replace(LEANS, start=0.2, end=0.4), replace(LEANS, start=0.8)
    )
    first, second = found(stream, watch)
    assert 1600 < stream.moment[first.recovered] < 2000
    assert stream.moment[second.onset] == pytest.approx(3200, abs=60)
    assert second.recovered is None


def test_a_drift_is_measured_again_and_not_cleared_for_a_wrong_first_impression():
    # A run of one answer gives the rater away, but they go on guessing at random.
    stream, watch = simulate(replace(TEAM, items=5000, categories=8, skew=1), 1)
    own = np.flatnonzero((stream.rater == 1) & (stream.moment > 1500))
    rng, value = np.random.default_rng(1), stream.value.copy()
    value[own] = np.where(rng.random(len(own)) < 0.25, rng.integers(0, 8, len(own)), value[own])
    value[own[:9]] = 6
    (finding,) = found(replace(stream, value=value), replace(watch, target=0.3))
    assert (finding.way.manner, finding.latest.way.manner, finding.recovered) == ("defaults", "noisier", None)
    assert finding.latest.after - finding.latest.before == pytest.approx(0.25 * 7 / 8, abs=0.06)
    assert describe_remeasured(finding, watch.scale, "ABCDEF", str) == (
        f"With the ratings up to {finding.latest.detected}, B differs from the others on "
        f"{finding.latest.after:.0%} of items (before: {finding.latest.before:.0%})."
    )


def test_a_drift_that_is_over_is_not_held_against_the_rater_as_below_target():
    design = replace(TEAM, items=1100, level="multilabel", categories=2, noise=0.2)
    assert summary(design, Shift((1,), lean=1, start=0.25, end=0.55), seed=2) == [("rater_drift", 1)]


def test_a_drifter_who_leaves_has_not_recovered():
    stream, watch = simulate(replace(GRADES, items=3000), 1, replace(LEANS, start=0.3))
    (finding,) = found(take(stream, (stream.rater != 1) | (stream.moment < 1400)), watch)
    assert finding.recovered is None


@pytest.mark.parametrize("design", [TEAM, GRADES, SCALES["interval"]], ids=lambda design: design.level)
def test_a_newcomer_who_improves_has_not_drifted(design):
    stream, watch = simulate(design, 1, Shift((5,), lean=0.6, noise=1.5, start=0.3, end=0.6))
    assert not found(take(stream, (stream.rater != 5) | (stream.moment >= 480)), watch, "rater_drift", "team_drift")


def test_a_master_who_drifts_is_named_and_not_the_coders():
    assert summary(replace(TEAM, master=True), Shift((0,), lean=0.8)) == [("rater_drift", 0)]


def test_a_coder_is_still_watched_after_the_master_has_drifted():
    shifts = Shift((0,), lean=0.5, start=0.2), Shift((3,), lean=-0.8, start=0.7)
    named = found(*simulate(replace(GRADES, master=True, items=3000), 1, *shifts), "rater_drift")
    assert [finding.rater for finding in named] == [0, 3]


def test_two_raters_alone_cannot_tell_who_moved():
    stream, watch = simulate(replace(GRADES, raters=2), 1, LEANS)
    (finding,) = found(stream, watch)
    assert (finding.kind, {finding.rater, finding.partner}) == ("pair_drift", {0, 1})
    assert "cannot tell who moved" in sentence(finding, stream, watch)


@pytest.mark.parametrize("moved", [0, 1])
@pytest.mark.parametrize("rates_everything", [True, False])
def test_a_third_rater_who_joins_later_shows_who_of_a_pair_moved(moved, rates_everything):
    stream, watch = simulate(replace(GRADES, raters=3, per_item=3), 1, Shift((moved,), lean=0.6, start=0.35))
    absent = np.where(stream.item < 1000, 2, -1 if rates_everything else stream.item % 3)
    stream = take(stream, stream.rater != absent)
    pair, named = found(stream, watch, "pair_drift", "rater_drift")
    assert (pair.kind, pair.absorbed) == ("pair_drift", named.detected)
    assert (named.kind, named.rater, named.recovered) == ("rater_drift", moved, None)
    assert stream.moment[named.onset] == pytest.approx(560, abs=40)


def test_references_tell_which_of_two_raters_moved():
    assert summary(replace(GRADES, raters=2, references=0.3), LEANS) == [("rater_drift", 1)]


def test_one_video_that_a_rater_gets_wrong_is_not_drift():
    stream, watch = simulate(replace(TEAM, cluster=60, items=4200), 1)
    video = stream.cluster == 50
    misread = video & (stream.rater == stream.rater[video][0])
    assert found(replace(stream, value=np.where(misread, 3, stream.value)), watch) == [
        each for each in found(stream, watch) if each.detected < video.argmax()
    ]


def test_one_worker_in_a_crowd_is_named():
    stream, watch = simulate(replace(DESIGNS["crowd with references"], habits=0.1), 1, Shift((1,), lean=1))
    first = found(stream, watch, "rater_drift")[0]
    assert (first.rater, first.categories) == (1, (1,))
    assert 1500 < stream.moment[first.detected] < 1800


def test_a_rater_who_works_after_all_the_others_is_named():
    stream, watch = simulate(GRADES, 1, LEANS)
    stream = take(stream, np.argsort(stream.rater == 1, kind="stable"))
    stream = replace(stream, moment=(stream.rater == 1).astype(np.int64))
    assert [finding.rater for finding in found(stream, watch, "rater_drift")] == [1]


def test_a_reset_starts_a_new_baseline():
    stream, watch = simulate(GRADES, 1, replace(LEANS, lean=0.4))
    assert found(stream, watch, "rater_drift")
    assert not found(stream, replace(watch, resets=((800, 1),)), "rater_drift")
    assert not found(stream, replace(watch, resets=((800, None),)), "rater_drift")


def test_a_reset_does_not_resolve_an_open_finding():
    stream, watch = simulate(GRADES, 1, replace(LEANS, start=0.3))
    (finding,) = found(stream, replace(watch, resets=((1000, 1),)))
    assert finding.recovered is None
