"""Simulated exports, in the shapes that each tool's own exporter writes."""

import json

import pandas as pd
import pytest

from monitor.readers.read import read_label_studio
from monitor.readers.tools.export import OUT_OF_SCOPE
from tests.readers.helpers import archive, column, jsonl, read, refusal, rows, said, times, workbook

FULL = "variable item rater value"


def result(name, kind, value, **region):
    return {"from_name": name, "to_name": "text", "type": kind, "value": {kind: value, **region}}


def annotation(number, who, *results, **more):
    return {
        "id": number,
        "completed_by": who,
        "created_at": f"2025-01-0{number}T10:00:00.5Z",
        "result": results,
        **more,
    }


TASKS = [
    {
        "id": 9,
        "created_at": "2024-12-01T00:00:00Z",
        "data": {"text": "A sentence", "tone": "the model's guess"},
        "drafts": [annotation(7, 3, result("tone", "choices", ["draft"]))],
        "annotations": [
            annotation(
                1,
                1,
                result("tone", "choices", ["calm, kind"]),
                result("stars", "rating", 4),
                result("topic", "taxonomy", [["Money", "Tax"], ["Health"]]),
                result("names", "labels", ["PER"], start=0, end=1),
                result("tone", "choices", ["of the span"], start=0, end=1),
            ),
            annotation(
                2,
                {"id": 2, "email": "r2@example.org"},
                result("size", "number", 2.5),
                result("tone", "choices", ["calm"]),
            ),
            annotation(3, 3, result("tone", "choices", ["sad"]), was_cancelled=True),
            annotation(4, 4),
        ],
    }
]


def test_label_studio_json():
    reading = read(TASKS, "export.json")
    assert rows(reading, "variable rater value source_id") == [
        ("tone", "1", "calm, kind", "1"),
        ("stars", "1", "4", "1"),
        ("topic", "1", '["Health", "Money > Tax"]', "1"),
        ("tone", "r2@example.org", "calm", "2"),
        ("size", "r2@example.org", "2.5", "2"),
    ]
    assert times(reading)[::4] == ["2025-01-01 10:00:00", "2025-01-02 10:00:00"]
    levels = {name: entry.level for name, entry in reading.codebook.items()}
    assert levels == {"tone": None, "stars": "ordinal", "topic": "multilabel", "size": "interval"}
    assert [reading.left_out[reason] for reason in (OUT_OF_SCOPE, "cancelled", "empty")] == [2, 1, 1]
    assert reading.items["text"].to_pylist() == ["A sentence"]


def test_label_studio_nested_choices_are_paths():
    tasks = [{"id": 1, "data": {}, "annotations": [annotation(1, 1, result("t", "choices", [["a", "b"], ["c"]]))]}]
    assert column(read(tasks)) == ['["a > b", "c"]']


def test_label_studio_tasks_from_its_api_read_as_its_export_does():
    assert rows(read_label_studio(TASKS, name="project"), FULL) == rows(read(TASKS), FULL)
    assert not len(read_label_studio([{"id": 1, "data": {}, "annotations": []}], name="project").ratings)


def test_label_studio_personal_installs_join_on_the_task_itself():
    def export(task):
        return [
            {"id": task, "data": {"text": "Same"}, "annotations": [annotation(1, 1, result("t", "choices", ["a"]))]}
        ]

    files = {"R1.json": export(1), "R2.json": export(50)}
    assert "--rater-from-file" in said(read(files))
    assert rows(read(files, rater_from_file=True)) == [("Same", "R1", "a"), ("Same", "R2", "a")]


@pytest.mark.parametrize("form", ["JSON-MIN", "CSV"])
def test_label_studio_flat_exports_tell_answers_from_task_data(form):
    own = {"id": 9, "text": "A sentence", "label": "task data", "lead_time": 1.5, "created_at": "2025-01-01T10:00:00Z"}
    records = [
        own
        | {"annotator": 1, "annotation_id": 1, "topic": "a", "stars": [{"rating": 4}], "ner": [{"start": 0, "end": 1}]},
        own | {"annotator": 2, "annotation_id": 2, "topic": {"choices": ["b", "a"]}, "stars": [{"rating": 4}]},
    ]
    table = pd.DataFrame(records).map(lambda cell: json.dumps(cell) if isinstance(cell, list | dict) else cell)
    reading = read(records if form == "JSON-MIN" else table.to_csv(index=False))
    expected = [("topic", "1", '["a"]'), ("stars", "1", "4"), ("topic", "2", '["a", "b"]'), ("stars", "2", "4")]
    assert rows(reading, "variable rater value") == expected
    assert reading.left_out == {OUT_OF_SCOPE: 1}


def test_an_export_of_spans_alone_says_that_they_are_not_supported():
    tasks = [{"id": 1, "data": {}, "annotations": [annotation(1, 1, result("n", "labels", ["PER"], start=0, end=1))]}]
    assert f"1 {OUT_OF_SCOPE}" in str(refusal(tasks))


def example(task, who, answer="accept", **more):
    return {
        "_input_hash": 5,
        "_task_hash": task,
        "_annotator_id": who,
        "_timestamp": 1652787105,
        "answer": answer,
        **more,
    }


def test_prodigy_choices():
    options = [{"id": 0, "text": "calm"}, {"id": 1, "text": "sad"}]
    examples = [
        example(1, "my-set-R1", options=options, accept=[1, 0]),
        example(2, "my-set-R2", options=options, accept=[0, 1]),
        example(3, "my-set-R3", "reject", options=options, accept=[0]),
        example(4, "my-set-R4", "ignore", options=options),
        example(5, "my-set-R5", options=options, accept=[]),
    ]
    reading = read(jsonl(examples))
    assert rows(reading) == [("5", "R1", '["calm", "sad"]'), ("5", "R2", '["calm", "sad"]')]
    assert reading.left_out == {"rejected": 1, "ignored": 1, "missing": 1}


def test_prodigy_binary_labels_and_raters_with_hyphens():
    reading = read(jsonl([example(1, "set-north-1", label="SPAM"), example(1, "set-south-1", "reject", label="SPAM")]))
    assert rows(reading, "variable rater value") == [("SPAM", "north-1", "accept"), ("SPAM", "south-1", "reject")]


def test_prodigy_highlights_do_not_hide_a_label_and_reviews_are_not_ratings():
    examples = [
        example(1, "set-R1", label="SPAM", _view_id="classification", spans=[{"start": 0, "end": 3}]),
        example(1, "set-R2", label="SPAM", _view_id="review"),
    ]
    reading = read(jsonl(examples))
    assert (rows(reading), reading.left_out) == ([("5", "R1", "accept")], {"reviews": 1})


BATCH = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "SubmitTime", "Input.text"]
SUBMITTED = "Sun May 17 17:34:06 PDT 2020"


def test_mturk_keeps_all_but_rejected_work():
    table = [[*BATCH, "Answer.tone.label", "Answer.comments", "Approve", "Reject"]] + [
        ["H1", f"A{at}", f"W{at}", status, SUBMITTED, "A long sentence", "calm", "fun"]
        for at, status in enumerate(["Submitted", "Approved", "Rejected"])
    ]
    for content in ("\n".join(map(",".join, table)), workbook({"Batch": table})):
        reading = read(content)
        assert rows(reading, FULL) == [("Answer.tone.label", "H1", worker, "calm") for worker in ("W0", "W1")]
        assert (times(reading)[0], reading.left_out) == ("2020-05-18 00:34:06", {"rejected": 1})


def test_mturk_answers_in_one_json_cell():
    answers = json.dumps([{"tone": {"calm": False, "sad": True}, "stars": 4}])
    table = pd.DataFrame(
        [["H1", "A1", "W1", "Submitted", SUBMITTED, "x", answers]], columns=[*BATCH, "Answer.taskAnswers"]
    )
    assert rows(read(table.to_csv(index=False)), "variable value") == [("Answer.tone", "sad"), ("Answer.stars", "4")]


def test_appen_answers_on_gold_rows_are_ratings_too():
    reading = read(
        "_unit_id,_created_at,_golden,_id,_worker_id,tone,topics,tone_gold,tone_gold_reason,text\n"
        '1,2/1/2019 21:33:40,true,11,W1,calm,"[""b"",""a""]",sad,Because,Hello\n'
        '1,2/1/2019 21:34:40,true,12,W2,calm,"[""a""]",sad,Because,Hello\n'
        '2,2/1/2019 21:35:40,true,13,W1,sad,"a\nb","calm\nsad",Either,Bye\n'
    )
    assert column(reading) == ["calm", '["a", "b"]', "calm", '["a"]', "sad", '["a", "b"]']
    assert reading.references.to_pylist() == [{"variable": "tone", "item": "1", "value": "sad"}]
    assert times(reading)[0] == "2019-02-01 21:33:40"


def test_an_edited_text_is_not_an_answer_and_tainted_judgments_are_counted():
    lines = [f"{at // 2},W{at % 2},{at == 0},{at % 3},Text {at // 2}{'!' * (at == 1)}" for at in range(40)]
    reading = read("\n".join(["_unit_id,_worker_id,_tainted,tone,body", *lines]))
    assert list(reading.codebook) == ["tone"]
    assert "('_tainted'): 1." in said(reading)


def test_argilla_rankings_do_not_pass_for_labels_that_agree():
    order = [{"value": ["a", "b"], "user_id": "u1"}, {"value": ["b", "a"], "user_id": "u2"}]
    assert "2 rankings (not supported)" in str(refusal([{"id": "r1", "fields": {}, "responses": {"order": order}}]))


def test_argilla_nested_and_flattened():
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


def test_doccano_has_a_file_per_rater_loose_or_zipped():
    files = {
        "R1.csv": "id,text,label,Comments\n1,Hi,b#a,\n2,Bye,,\n",
        "R2.jsonl": jsonl([{"id": 1, "text": "Hi", "label": ["a"]}, {"id": 2, "text": "Bye", "label": []}]),
    }
    for content in (files, archive(files)):
        assert rows(read(content)) == [("1", "R1", '["a", "b"]'), ("1", "R2", '["a"]')]


def survey(questions, *responses, choices=()):
    header = ["EndDate", "Status", "Finished", "ResponseId", *questions]
    ids = [{"ImportId": "endDate", "timeZone": "America/Denver"}, *[{"ImportId": "other"}] * 3]
    ids += [
        {"ImportId": f"QID{at}"} | ({"choiceId": name[-1]} if name in choices else {})
        for at, name in enumerate(questions)
    ]
    table = [["End Date", "Response Type", "Finished", "Response ID", *questions.values()], list(map(json.dumps, ids))]
    table += [["2025-01-02 10:00:00", *response.split(",")] for response in responses]
    return pd.DataFrame(table, columns=header).to_csv(index=False)


def test_qualtrics_has_a_column_per_item():
    questions = {"Q1": "What is your rater ID?", "Q2": "Do you consent?", "Q3": "Photo one", "Q4": "Photo two"}
    responses = [
        "IP Address,True,R_a,001,yes,calm,sad",
        "IP Address,False,R_b,1,yes,sad,",
        "Survey Preview,True,R_c,9,yes,sad,sad",
    ]
    reading = read(survey(questions, *responses))
    assert rows(reading, "item rater value row") == [
        ("Q3", "001", "calm", 4),
        ("Q4", "001", "sad", 4),
        ("Q3", "1", "sad", 5),
    ]
    assert times(reading)[0] == "2025-01-02 17:00:00"
    assert "Unfinished responses: 1" in said(reading)


def test_qualtrics_survives_empty_rows_and_another_case():
    header, rest = survey({"Q1": "", "Q2": ""}, "0,1,R_a,calm,calm", "1,1,R_b,calm,calm").split("\n", 1)
    assert rows(read(f"{header.upper()}\n\n{rest}")) == [("Q1", "R_a", "calm"), ("Q2", "R_a", "calm")]


def test_qualtrics_loops_give_item_and_variable():
    reading = read(survey({"1_tone": "", "1_size": "", "2_tone": "", "2_size": ""}, "0,1,R_a,calm,1,sad,2"))
    assert rows(reading, FULL)[1:3] == [("size", "1", "R_a", "1"), ("tone", "2", "R_a", "sad")]


def test_qualtrics_unanswered_questions_and_every_kind_of_preview_are_left_out():
    questions = {"1_size": "", "2_size": ""}
    reading = read(survey(questions, "0,1,R_a,1,-99", "16,1,R_b,-1,2", "17,1,R_c,1,2", "Imported Spam,1,R_d,1,2"))
    assert (column(reading), reading.left_out) == (["1", "-1", "2"], {"previews or spam": 2, "missing": 1})
    assert column(read(survey(questions, "0,1,R_a,-40,-99"))) == ["-40", "-99"]


def test_qualtrics_choices_split_into_columns_are_one_question():
    boxes = ["1_topic_1", "1_topic_2", "2_topic_1", "2_topic_2"]
    reading = read(survey(dict.fromkeys(boxes, ""), "0,1,R_a,1,1,0,1", "0,1,R_b,1,,,", choices=boxes))
    assert rows(reading) == [("1", "R_a", '["1", "2"]'), ("2", "R_a", '["2"]'), ("1", "R_b", '["1"]')]


def test_redcap_boxes_of_a_form_that_nobody_opened_are_not_ratings():
    reading = read("record_id,age,one_complete,site___1,site___2,two_complete\n7--1,30,2,0,0,0\n7--2,30,2,0,0,2\n")
    assert rows(reading, "variable rater") == [("age", "entry 1"), ("age", "entry 2"), ("site", "entry 2")]


def test_redcap_export_with_labels():
    reading = read(
        "Record ID,Event Name,Site (choice=Lung),Site (choice=Liver),Complete?\n"
        "7--1,Base,Checked,Unchecked,Complete\n7--2,Base,Checked,Checked,Complete\n"
    )
    assert rows(reading, "variable item value") == [
        ("Site", "7 | Base", '["Lung"]'),
        ("Site", "7 | Base", '["Liver", "Lung"]'),
    ]


def test_redcap_double_entry_leaves_out_merged_records():
    reading = read(
        "\ufeffrecord_id,redcap_event_name,grade,site___1,site___2,form_complete\n"
        "7--1,base,2,1,1,2\n7--2,base,3,0,0,2\n7,base,2,1,0,2\n7--1,later,1,,,0\n"
    )
    assert rows(reading, FULL) == [
        ("grade", "7 | base", "entry 1", "2"),
        ("site", "7 | base", "entry 1", '["1", "2"]'),
        ("grade", "7 | base", "entry 2", "3"),
        ("site", "7 | base", "entry 2", "[]"),
        ("grade", "7 | later", "entry 1", "1"),
    ]
    assert reading.left_out["merged or single records"] == 1
