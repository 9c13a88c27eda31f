"""The main path, as a new user walks it, with names that Markdown, HTML and spreadsheets would take for their own."""

import pytest
from playwright.sync_api import expect

from monitor.services.importing.history import history
from tests.dashboard.browsing import PATIENCE, Visitor
from tests.dashboard.studies import drifting_rows
from tests.support import as_csv, import_csv, import_rows, run, serving, simulated_rows

NAMES = {"R1": "![x](y) :smile: www.example.org", "R2": "<script>", "R3": "=1+1", "R4": "*R4*"}


def test_an_import_is_picked_up_and_shows_as_trends_pairs_and_disagreements(page, tmp_path):
    database, file, requested = tmp_path / "served.db", tmp_path / "ratings.csv", []
    file.write_text(as_csv([row | {"rater": NAMES[row["rater"]]} for row in drifting_rows()]))
    page.on("request", lambda request: requested.append(request.url))
    lead = Visitor(page)
    main, sees = lead.main, lead.sees

    with serving(database) as address:
        page.goto(address)
        sees("Welcome to raterwatch")
        assert run("import", file, "--study", "trial", db=database).returncode == 0
        lead.follows("Overview", to="trial")
        sees("See the evidence")
        sees("Up to date.")
        assert f"Rater drift: {NAMES['R1']}" in main.inner_text().replace("\u2060", "")
        assert main.locator("img, a[href*='example.org']").count() == 0

        lead.follows("See the evidence", to="Rater drift")
        sees("The others")
        main.get_by_text("To recode").click()
        assert b"item,variable,rater,original" in lead.downloads("Recode list (CSV)")

        lead.follows("Trends", to="Trends")
        sees("Target 0.667")
        sees("Share of ratings")

        lead.follows("Pairs", to="Pairs")
        main.locator("[aria-label*='Rater: <script>'][aria-label*='Partner: =1+1']").first.click(force=True)
        expect(page.get_by_role("heading", level=1)).to_have_text("<script> and =1+1", timeout=PATIENCE)
        sees("Some of their disagreements")

        lead.follows("Go through the disagreements", to="Disagreements")
        expect(main.get_by_text("About i").first).to_be_attached(timeout=PATIENCE)
        grid = main.get_by_test_id("stDataFrame")
        grid.hover()
        expect(grid.get_by_label("Search").first).to_be_visible()
        expect(grid.locator("[aria-label*='CSV']:visible")).to_have_count(0)
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []


@pytest.mark.parametrize("pause", [0, 1500])
def test_two_clicks_on_undo_undo_one_import(page, study, pause):
    for first in (0, 5):
        import_rows(study, simulated_rows(5, first=first))
    lead = Visitor(page)
    with serving(study.database.file) as address:
        page.goto(f"{address}/import")
        lead.sees("History")
        page.get_by_role("combobox", name="Undo an import").click()
        page.get_by_role("option", name="2: rows").click()
        lead.presses("Undo", sees="History")
        (button := page.get_by_role("button", name="Undo import 2")).hover()
        place = button.bounding_box()
        for _ in range(2):
            page.mouse.click(place["x"] + 20, place["y"] + 10)
            page.wait_for_timeout(pause)
        expect(page.get_by_role("combobox", name="Undo an import")).to_have_value("", timeout=PATIENCE)
        lead.sees("History")
    assert [bool(each.undone_at) for each in history(study)] == [True, False]


def test_a_second_sheet_with_a_column_per_rater_is_named_on_the_page(page, study):
    import_csv(study, "item,R1,R2\na,yes,no\nb,no,no\n", name="relevant.csv")
    lead = Visitor(page)
    with serving(study.database.file) as address:
        page.goto(f"{address}/import")
        lead.sees("History")
        lead.uploads("clear.csv", b"item,R1,R2\na,no,yes\nb,no,no\n")
        lead.sees("Changed values")
        (field := page.get_by_role("combobox", name="Variable that was rated")).fill("clear")
        field.press("Enter")
        lead.sees("Variables: clear.")
        lead.presses("Import into", sees="Stored as import 2")
    assert (history(study)[0].summary.variables, history(study)[0].summary.counts["new"]) == (["clear"], 4)
