"""How long each monitoring page takes to answer a click, in Chromium.

    raterwatch serve --db FILE --port 8501
    python benchmarks/pages.py http://127.0.0.1:8501 STUDY [STUDY...]

A click is answered when the server has finished the page and its charts are drawn. The first round is shown apart:
it loads the study's ratings into memory.
"""

import shutil
import statistics
import sys
import time
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright
from tabulate import tabulate

ROUNDS = 5
# The link to click, and the heading that it leads to. Overview's is the study's name.
CLICKS = (
    ("Overview", None),
    ("Alerts", "Alerts"),
    ("See the evidence", "Rater drift"),
    ("More about", ""),
    ("Compare with one partner", " and "),
    ("Trends", "Trends"),
    ("Raters", "Raters"),
    ("Pairs", "Pairs"),
    ("Home", "Home"),
)
IS_DRAWN = """([before, heading]) => {
    const title = document.querySelector("h1")?.innerText;
    return title && title !== before && title.includes(heading)
        && document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector('[data-stale="true"]')
        && [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')].every(c => c.querySelector("svg, canvas"));
}"""


def seconds_for(page: Page, link: str, heading: str) -> float:
    before, target = page.locator("h1").inner_text(), page.get_by_role("link", name=link).first
    target.hover()
    start = time.perf_counter()
    target.click()
    page.wait_for_function(IS_DRAWN, arg=[before, heading], polling=20)
    return time.perf_counter() - start


def main(address: str, studies: list[str]) -> None:
    rows: dict[str, list[str]] = {link: [] for link, _ in CLICKS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        for study in studies:
            page.goto(f"{address}/?{urlencode({'study': study})}")
            page.wait_for_function(IS_DRAWN, arg=["", "Home"])
            rounds = [
                [seconds_for(page, link, study if heading is None else heading) for link, heading in CLICKS]
                for _ in range(ROUNDS + 1)
            ]
            for cells, (first, *later) in zip(rows.values(), zip(*rounds, strict=True), strict=True):
                cells.append(f"{statistics.median(later):.2f} s (first: {first:.2f})")
    print(tabulate([[link, *cells] for link, cells in rows.items()], ["Click", *studies]))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
