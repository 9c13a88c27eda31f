"""Simulated exports, in the shapes that Argilla writes."""

import pandas as pd
import pytest

from monitor.readers.read import preview
from tests.readers.helpers import column, read, refusal, rows, source

FULL = "variable item rater value"


def test_rankings_do_not_pass_for_labels_that_agree():
    order = [{"value": ["a", "b"], "user_id": "u1"}, {"value": ["b", "a"], "user_id": "u2"}]
    assert "2 rankings (not supported)" in str(refusal([{"id": "r1", "fields": {}, "responses": {"order": order}}]))


def test_nested_and_flattened():
    tone = [
        {"value": "calm", "user_id": "u1"},
        {"value": "sad", "user_id": "u2"},
        {"value": "x", "user_id": "u3", "status": "draft"},
    ]
    nested = [{"id": "r1", "fields": {"text": "Hi"}, "metadata": {}, "responses": {"tone": tone}}]
    flat = {
        "id": ["r1"],
        "text": ["Hi"],
        "tone.responses": [["calm", "sad", "x"]],
        "tone.responses.users": [["u1", "u2", "u3"]],
        "tone.responses.status": [["submitted", "submitted", "draft"]],
        "tone.suggestion": ["sad"],
    }
    for content in (nested, pd.DataFrame(flat).to_parquet()):
        reading = read(content)
        assert rows(reading, FULL) == [("tone", "r1", "u1", "calm"), ("tone", "r1", "u2", "sad")]
        assert reading.left_out == {"draft": 1}


def record(number, status, users):
    responses = [{"value": "calm", "user_id": f"u{user}"} for user in range(users)]
    return {"id": f"r{number}", "fields": {}, "status": status, "responses": {"tone": responses}}


@pytest.mark.parametrize("other", [record(2, "pending", 2), record(2, "completed", 3)])
def test_answers_that_may_be_drafts_are_asked_about(other):
    records = [record(1, "completed", 2), other]
    assert "to_datasets" in str(refusal(records))
    assert len(read(records, rater="user_id").ratings) == 2 + len(other["responses"]["tone"])
    assert "tone" in preview(source(records)).columns


def test_completed_records_need_no_statuses():
    reading = read([record(1, "completed", 2), record(2, "pending", 0)])
    assert (len(reading.ratings), reading.left_out) == (2, {"records with no response": 1})


def test_a_submitted_response_that_ticks_nothing_is_the_empty_set():
    records = [record(1, "completed", 2)]
    records[0]["responses"]["topics"] = [{"value": ["a"], "user_id": "u0"}]
    assert column(read(records)) == ["calm", '["a"]', "calm", "[]"]


def test_lists_that_a_csv_file_has_spoilt_are_refused():
    assert "Parquet" in str(refusal("id,tone.responses,tone.responses.users\nr1,['a' 'b'],['u1' 'u2']\n"))
