"""Simulated exports, in the shapes that REDCap writes."""

import pytest

from tests.readers.helpers import column, read, rows, said

FULL = "variable item rater value"


def test_boxes_of_a_form_that_nobody_opened_are_not_ratings():
    reading = read("record_id,age,one_complete,site___1,site___2,two_complete\n7--1,30,2,0,0,0\n7--2,30,2,0,0,2\n")
    assert rows(reading, "variable rater") == [("age", "entry 1"), ("age", "entry 2"), ("site", "entry 2")]


def test_export_with_labels():
    reading = read(
        "Record ID,Event Name,Site (choice=Lung),Site (choice=Liver),Complete?\n"
        "7--1,Base,Checked,Unchecked,Complete\n7--2,Base,Checked,Checked,Complete\n"
    )
    assert rows(reading, "variable item value") == [
        ("Site", "7 | Base", '["Lung"]'),
        ("Site", "7 | Base", '["Liver", "Lung"]'),
    ]


def test_double_entry_leaves_out_merged_records():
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


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("course_complete,pain,form_complete", "1,3,2", "0,3,2"),
        ("pain,course_complete,form_complete", "3,1,2", "3,2,2"),
        ("course_complete,pain,form_complete", "3,3,2", "1,3,2"),
        ("Course complete,Pain,Complete?", "Yes,3,Complete", "No,3,Unverified"),
        ("one_timestamp,course_complete,pain,one_complete,two_complete_by,two_complete", "x,1,3,1,,0", "y,0,3,0,,0"),
    ],
)
def test_only_a_forms_own_complete_column_is_a_status(header, first, second):
    reading = read(f"record_id,{header}\n7--1,{first}\n7--2,{second}\nTotal,4,6,4\n")
    assert sorted(name.lower()[:4] for name in reading.codebook) == ["cour", "pain"]


def test_a_field_that_looks_like_a_status_is_read_once_it_is_named():
    content = "record_id,course_complete,pain,form_complete\n7--1,1,3,2\n7--2,2,3,2\n"
    assert "'course_complete' and 'form_complete'" in said(read(content))
    assert column(read(content, value=("course_complete",))) == ["1", "2"]


def test_boxes_that_hold_their_own_labels():
    reading = read("Record ID,Site (choice=Lung),Site (choice=Liver),Complete?\n7--1,Lung,,Complete\n7--2,,,Complete\n")
    assert rows(reading, "variable value") == [("Site", '["Lung"]'), ("Site", "[]")]
