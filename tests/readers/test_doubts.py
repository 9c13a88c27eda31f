"""Sheets that could pass for something that they are not. All are simulated."""

import random

import pytest

from monitor.readers.codebook import Entry
from tests.readers.helpers import column, read, refusal, rows, said, workbook


def table(header, row, count=30):
    return header + "\n" + "".join(",".join(map(str, row(at))) + "\n" for at in range(count))


def by_two_raters(header, row):
    return table(header, lambda at: row(at // 2, f"R{at % 2}"), 60)


def agreeing(at):
    return at, at % 3, (at + (at % 10 == 0)) % 3


def unrelated(at):
    return at, *random.Random(at).choices(range(1, 6), k=2)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("item,PA,NA", agreeing, "'PA' and 'NA' may stand for something else"),
        ("item,volume_L,volume_R", agreeing, "'L' and 'R' may stand"),
        ("item,AB,CD,GT", lambda at: (*agreeing(at), at % 3), "'GT' may stand"),
        ("item,ANX,DEP", unrelated, "they agree little"),
        ("item,coder_tone,coder_clarity", unrelated, "they agree little"),
        ("item,HGB,HCT", lambda at: (at, 12 + at / 10, 36 + at / 3), "they agree little"),
        ("item,A,B", lambda at: (at, at % 3, 2 - at % 3), "they agree little"),
        ("item,coder1,coder2", lambda at: (at, f"R{at % 3}", f"R{at % 3 + 1}"), "never hold the same value"),
        ("item,Coder 1,Coder 2,Anna", lambda at: (*agreeing(at), at % 3), "'Anna' could be a rater too"),
        ("i0,A,B", lambda at: (at, "AB"[at % 2], "AB"[at % 2]), "the header may be missing"),
    ],
)
def test_columns_that_may_not_be_raters_are_a_question(header, row, cause):
    message = str(refusal(table(header, row)))
    assert cause in message
    assert "--rater-columns" in message
    assert len(read(table(header, row), rater_columns=tuple(header.split(",")[1:3])).ratings) == 60


@pytest.mark.parametrize(
    ("header", "row", "codebook"),
    [
        ("item,AB,CD", agreeing, None),
        ("item,AB,CD", lambda at: (at, at + 0.5, "NA" if at == 3 else at + 1.25), None),
        ("item,Rater 1,Rater 2", unrelated, None),
        ("item,R1,R2", lambda at: (at, f"1 {at:03}.5", f"1 {at:03}.25"), None),
        ("item,Anna,Max", unrelated, None),
        ("item,AB,CD,agreement", lambda at: (*unrelated(at), "no"), None),
        ("item,AB,CD", unrelated, {"value": Entry()}),
    ],
)
def test_raters_are_known_by_their_header_their_agreement_or_their_study(header, row, codebook):
    assert set(column(read(table(header, row), codebook=codebook), "rater")) == set(header.split(",")[1:3])


def test_variables_of_the_codebook_are_not_raters():
    content = table("item,ANX,DEP", agreeing)
    assert "--rater-from-file" in str(refusal(content, codebook={"ANX": Entry(), "DEP": Entry()}))


@pytest.mark.parametrize(
    ("header", "variable"),
    [
        ("Rater 1,Rater 1 score,Rater 2,Rater 2 score", "value"),
        ("coder_a,label_a,coder_b,label_b", "value"),
        ("rater1_name,rater1_score,rater2_name,rater2_score", "value"),
        ("coder1,tone1,coder2,tone2", "tone"),
    ],
)
def test_names_in_seats_are_not_ratings(header, variable):
    reading = read(table(f"item,{header}", lambda at: (at, "R7", "a", "R8", "b")))
    assert rows(reading, "variable rater value")[:2] == [(variable, "R7", "a"), (variable, "R8", "b")]


def test_part_of_the_key_does_not_pass_for_the_item():
    content = by_two_raters("video_id,segment,coder,code", lambda at, who: (at // 10, at % 10, who, 0))
    assert "'segment' tells them apart" in str(refusal(content))
    assert len(read(content, item=("video_id", "segment")).ratings) == 60


def test_a_row_number_does_not_put_repeated_ratings_in_doubt():
    def row(at):
        return at, at % 20 // 2, f"R{at % 2}", "a", f"2025-01-0{1 + at // 20}"

    assert len(read(table("line,item,rater,value,time", row, 60)).ratings) == 60


def test_the_items_own_category_does_not_pass_for_the_rating():
    content = by_two_raters("item,rater,category,tone", lambda at, who: (at, who, at % 3, who if at < 3 else "x"))
    assert "never differ on 'category'" in str(refusal(content))


@pytest.mark.parametrize(
    "below", ["Mean,1.1,1.2\nStd. dev.,0.8,0.7\nMax,2,2", "Cohen's kappa,0.7,\nN agree,27,", "Summe,30,31"]
)
def test_figures_below_numbered_items_are_not_ratings(below):
    reading = read(table("item,R1,R2", agreeing) + below)
    assert (len(reading.ratings), reading.left_out) == (60, {"totals": below.count("\n") + 1})


def test_subtotals_are_left_out_but_words_can_be_items():
    assert column(read("item,R1,R2\n1,1,1\nSubtotal,1,1\n2,2,2\n"), "item") == ["1", "1", "2", "2"]
    assert len(read("item,R1,R2\nkind,a,a\nmean,b,b\nmax,a,b\n").items) == 3


def test_rows_of_the_consensus_are_not_a_raters():
    reading = read("item,rater,value\n1,R1,a\n1,R2,b\n1,Consensus,a\n")
    assert (column(reading, "rater"), reading.left_out) == (["R1", "R2"], {"consensus rows": 1})


def test_a_corrected_copy_of_a_sheet_does_not_pass_for_the_ratings():
    def sheet(slips):
        return [["item", "R1", "R2"], *([at, at % 2, (at + (at < slips)) % 2] for at in range(50))]

    content = workbook({"After the meeting": sheet(0), "Coding": sheet(2)})
    assert "--sheet" in str(refusal(content))
    assert len(read(content, sheet=("Coding",)).ratings) == 100


@pytest.mark.parametrize(
    ("row", "cause"),
    [("1.23457E+18,R1,a", "rounded"), ("#REF!,R1,a", "error"), ("2,#N/A,a", "error"), ('"""",R2,a', "ditto")],
)
def test_ids_that_a_spreadsheet_has_made_equal_are_refused(row, cause):
    error = refusal(f"item,rater,value\n1,R1,a\n{row}\n#REF!,R1,\n")
    assert cause in str(error)
    assert [problem.row for problem in error.problems] == [3]


def test_items_that_differ_only_in_leading_zeros_are_pointed_out():
    assert "'007' and '7' count as different" in said(read("item,rater,value\n007,R1,a\n7,R2,a\n"))
