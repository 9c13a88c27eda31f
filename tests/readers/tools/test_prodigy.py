"""Simulated exports, in the shapes that Prodigy writes."""

import pytest

from monitor.readers.tools.export import NO_RATER, OUT_OF_SCOPE
from tests.readers.helpers import column, jsonl, read, refusal, rows, said

FULL = "variable item rater value"


def example(task, who, answer="accept", **more):
    return {
        "_input_hash": 5,
        "_task_hash": task,
        "_annotator_id": who,
        "_timestamp": 1652787105,
        "answer": answer,
        **more,
    }


def test_choices():
    options = [{"id": 0, "text": "calm"}, {"id": 1, "text": "sad"}]
    examples = [
        example(1, "my-set-R1", options=options, accept=[1, 0]),
        example(2, "my-set-R2", options=options, accept=[0, 1]),
        example(3, "my-set-R3", "reject", options=options, accept=[0]),
        example(4, "my-set-R4", "ignore", options=options),
        example(5, "my-set-R5", options=options, accept=[]),
    ]
    reading = read(jsonl(examples))
    assert rows(reading) == [("5", "R1", '["calm", "sad"]'), ("5", "R2", '["calm", "sad"]'), ("5", "R5", "[]")]
    assert reading.left_out == {"rejected": 1, "ignored": 1}


def test_binary_labels_and_raters_with_hyphens():
    reading = read(jsonl([example(1, "set-north-1", label="SPAM"), example(1, "set-south-1", "reject", label="SPAM")]))
    assert rows(reading, "variable rater value") == [("SPAM", "north-1", "accept"), ("SPAM", "south-1", "reject")]


def test_highlights_do_not_hide_a_label_and_reviews_are_not_ratings():
    examples = [
        example(1, "set-R1", label="SPAM", _view_id="classification", spans=[{"start": 0, "end": 3}]),
        example(1, "set-R2", label="SPAM", _view_id="review"),
    ]
    reading = read(jsonl(examples))
    assert (rows(reading), reading.left_out) == ([("5", "R1", "accept")], {"reviews": 1})


def choice(text, who, chosen, offered="a b", **more):
    options = [{"id": one} for one in offered.split()]
    return example(text, who, _input_hash=text, options=options, accept=chosen.split()) | more


def raters(*sessions, **options):
    """Of sessions that answer the same task, each in a file of its own."""
    files = {
        f"{at}.jsonl": jsonl([choice(1, session, "a", _timestamp=1652787105 + at)])
        for at, session in enumerate(sessions)
    }
    return column(read(files, **options), "rater")


def test_nothing_accepted_is_the_empty_set_only_in_a_multiple_choice():
    for style, values in (("multiple", ['["a"]', "[]"]), ("single", ["a"])):
        examples = [choice(1, f"set-R{len(one)}", one, config={"choice_style": style}) for one in ("a", "")]
        assert column(read(jsonl(examples))) == values


def test_two_spellings_of_a_label_are_one_variable():
    examples = [example(1, "set-R1", label="SPAM"), example(1, "set-R2", label=" SPAM ")]
    assert column(read(jsonl(examples)), "variable") == ["SPAM"] * 2


def test_each_answer_is_counted_once():
    spans = {"_view_id": "ner_manual", "spans": [{"start": 0, "end": 3}]}
    examples = [
        example(1, "set-R1", label="A"),
        example(2, "set-R1", label="B"),
        example(3, "set-R1", "ignore", **spans),
    ]
    examples += [example(4, "set-R1", **spans), example(5, "set-R1", _view_id="ner_manual")]
    assert read(jsonl(examples)).left_out == {"ignored": 1, OUT_OF_SCOPE: 1, "empty": 1}


def two_questions(field):
    asked = {"tone": ("calm", "calm tense", "single"), "topic": ("work", "work home", "multiple")}
    return [
        choice(text, who, chosen, offered, config={"choice_style": style}, **({field: name} if field else {}))
        for text in (1, 2)
        for who in ("set-R1", "set-R2")
        for name, (chosen, offered, style) in asked.items()
    ]


@pytest.mark.parametrize("field", ["question", "label"])
def test_each_named_question_is_a_variable(field):
    examples = two_questions(field)
    reading = read(jsonl(examples))
    assert rows(reading, FULL)[:2] == [("tone", "1", "R1", "calm"), ("topic", "1", "R1", '["work"]')]
    assert (len(reading.ratings), reading.left_out) == (8, {})
    assert rows(read(jsonl(examples), variable=field), FULL) == rows(reading, FULL)
    apart = read({"tone.jsonl": jsonl(examples[::2]), "topic.jsonl": jsonl(examples[1::2])})
    assert sorted(rows(apart, FULL)) == sorted(rows(reading, FULL))
    assert column(read(jsonl(examples), value=("tone",)), "variable") == ["tone"] * 4
    assert column(read(jsonl(examples[::2]), codebook=reading.codebook), "variable") == ["tone"] * 4


def test_questions_with_no_name_are_asked_about():
    content = jsonl(two_questions(None))
    assert "--variable options" in str(refusal(content))
    expected = [("calm / tense", "calm"), ("home / work", '["work"]')]
    assert rows(read(content, variable="options"), "variable value")[:2] == expected


def test_a_field_that_tells_a_raters_answers_apart_is_asked_about():
    content = jsonl(choice(at, f"set-{who}", "a", part=part) for at in range(9) for who in "AB" for part in "xy")
    assert "--item _input_hash --item part" in str(refusal(content))
    assert column(read(content, item=("_input_hash", "part")), "item")[:4] == ["0 | x", "0 | y"] * 2


def test_shuffled_or_added_options_are_one_question():
    examples = [choice(1, "set-A", "a"), choice(1, "set-B", "a", "b a"), choice(1, "set-C", "c", "a b c")]
    assert column(read(jsonl(examples)), "variable") == ["accept"] * 3


@pytest.mark.parametrize("session", ["2026-03-02_10-00-00", "my-set-2026-03-02_10-00-00", "set-default", None])
def test_a_session_with_no_name_is_no_rater(session):
    content = jsonl([choice(1, session, "a")])
    assert "--rater-from-file" in str(refusal(content))
    assert column(read(content, "R1.jsonl", rater_from_file=True), "rater") == ["R1"]
    reading = read(content + jsonl([choice(1, "set-R2", "a")]))
    assert (column(reading, "rater"), reading.left_out) == (["R2"], {NO_RATER: 1})


@pytest.mark.parametrize(
    ("session", "name"),
    [("my-set-R1", "R1"), ("set-anne-marie", "anne-marie"), ("set-may-R1", "R1"), ("mark-R1", "R1")],
)
def test_a_name_does_not_depend_on_who_else_is_there(session, name):
    for others in ([], ["set-R2"], ["my-set-R2", "set-jean-marie"], ["set-north-1", "set-south-1"]):
        assert raters(session, *others)[0] == name


def test_sessions_that_end_alike():
    assert raters("set-north-1", "set-south-1") == ["north-1", "south-1"]
    assert raters("set-team-lead", "set-deputy-lead") == ["team-lead", "deputy-lead"]
    assert raters("pilot-R1", "main-R1") == ["R1", "R1"]
    batches = read(jsonl([choice(1, "batch-1-R1", "a"), choice(2, "batch-2-R1", "a")]))
    assert column(batches, "rater") == ["R1", "R1"] and "taken as one rater" in said(batches)


def test_one_name_in_two_datasets_of_the_same_tasks_is_asked_about():
    sessions = ["round-1-R1", "round-2-R1"]
    assert "--rater _annotator_id" in str(refusal(jsonl(choice(1, one, "a") for one in sessions)))
    assert raters(*sessions, rater="_annotator_id") == ["R1", "R1"]
    assert raters(*sessions, rater="_session_id") == sessions
