"""How long each page takes to answer a click, in Chromium.

    raterwatch serve --db FILE --port 8501
    python benchmarks/pages.py http://127.0.0.1:8501 STUDY [STUDY...]

The server must have no accounts. The pages of an alert, a rater and a pair are timed in a study with an open alert of
rater drift, which leads to them.
A click is answered when the server has finished the page and its charts are drawn. The first round is shown apart:
it imports the pages' code and fills caches.
"""

import shutil
import statistics
import sys
import time
from collections import defaultdict
from itertools import product
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright
from tabulate import tabulate

from monitor.dashboard.page_list import MORE, PAGES

ROUNDS = 5
# The link to click, and the heading that it leads to. Overview's is the study's name.
MENU = [
    (page.title, None if page.url == "overview" else page.title)
    for page in PAGES
    if page.section and not page.only_role
]
FROM_AN_ALERT = [("See the evidence", "Rater drift"), ("More about", ""), ("Compare with one partner", " and ")]
CLICKS = [*MENU[:2], *FROM_AN_ALERT, *MENU[2:], ("Home", "Home")]
IS_DRAWN = """([before, heading]) => {
    const title = document.querySelector("h1")?.innerText;
    return title && title !== before && title.includes(heading)
        && document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector('[data-stale="true"]')
        && [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')].every(c => c.querySelector("svg, canvas"));
}"""


def seconds_for(page: Page, link: str, heading: str) -> float:
    before, target = page.locator("h1").inner_text(), page.get_by_role("link", name=link).first
    if not target.is_visible():
        page.get_by_test_id("stSidebar").get_by_text(MORE, exact=True).click()
    target.hover()
    start = time.perf_counter()
    target.click()
    page.wait_for_function(IS_DRAWN, arg=[before, heading], polling=20)
    return time.perf_counter() - start


def main(address: str, studies: list[str]) -> None:
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tabs = {study: browser.new_page(viewport={"width": 1366, "height": 900}) for study in studies}
        for study, tab in tabs.items():
            tab.goto(f"{address}/?{urlencode({'study': study})}")
            tab.wait_for_function(IS_DRAWN, arg=["", "Home"])
        # The studies take turns, so that whatever else the machine does slows them alike.
        for _, (link, heading), study in product(range(ROUNDS + 1), CLICKS, studies):
            if (link, heading) not in FROM_AN_ALERT or tabs[study].get_by_role("link", name=link).count():
                seconds[link, study].append(seconds_for(tabs[study], link, study if heading is None else heading))
    cells = {key: f"{statistics.median(later):.2f} s (first: {first:.2f})" for key, (first, *later) in seconds.items()}
    print(
        tabulate(
            [[link, *(cells.get((link, study), "–") for study in studies)] for link, _ in CLICKS], ["Click", *studies]
        )
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
