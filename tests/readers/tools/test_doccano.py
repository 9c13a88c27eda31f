"""Simulated exports, in the shapes that doccano writes."""

from monitor.readers.tools.export import OUT_OF_SCOPE
from tests.readers.helpers import archive, column, jsonl, read, refusal, rows, said


def test_has_a_file_per_rater_loose_or_zipped():
    files = {
        "R1.csv": "id,text,label,Comments\n1,Hi,b#a,\n2,Bye,,\n",
        "R2.jsonl": jsonl([{"id": 1, "text": "Hi", "label": ["a"]}, {"id": 2, "text": "Bye", "label": []}]),
    }
    for content in (files, archive(files)):
        assert rows(read(content)) == [("1", "R1", '["a", "b"]'), ("1", "R2", '["a"]')]


def test_no_label_is_the_empty_set_only_if_the_user_says_so():
    content = "id,text,label,Comments\n1,Hi,b#a,\n2,Bye,,\n"
    assert "--blank-means '[]'" in said(read(content))
    assert column(read(content, blank_means="[]")) == ['["a", "b"]', "[]"]


def test_spans_are_not_counted_as_missing_too():
    examples = [{"id": 1, "text": "Hi", "label": [[0, 2, "PER"]], "Comments": []}]
    assert f"Left out: 1 {OUT_OF_SCOPE}." in str(refusal(jsonl(examples)))
