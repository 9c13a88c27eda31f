"""The product from outside the checkout. RATERWATCH_TEST_INSTALLED names the command of an installed wheel."""

import json
import os
import subprocess

import httpx
from playwright.sync_api import expect

from tests.support import RATERWATCH, as_csv, eventually, free_port, simulated_rows

COMMAND = [installed] if (installed := os.environ.get("RATERWATCH_TEST_INSTALLED")) else RATERWATCH


def test_import_and_report_work_from_any_folder(tmp_path):
    (tmp_path / "ratings.csv").write_text(as_csv(simulated_rows(200)))

    def output(*arguments):
        return subprocess.run(
            [*COMMAND, *arguments, "--study", "s"], cwd=tmp_path, capture_output=True, check=True
        ).stdout

    assert json.loads(output("import", "ratings.csv", "--json"))["counts"]["new"] == 400
    output("report", "-o", "report.html")
    assert "data:image/svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_demo_shows_its_drifting_rater_and_leaves_the_users_database_alone(page, tmp_path):
    address = f"http://127.0.0.1:{(port := free_port())}"
    with subprocess.Popen([*COMMAND, "demo", "--port", str(port)], cwd=tmp_path) as demo:
        try:
            eventually(lambda: httpx.get(f"{address}/api/health", trust_env=False).status_code == 200)
            page.goto(f"{address}/alerts")
            expect(page.get_by_text("R4 codes").first).to_contain_text("'neutral' items as 'negative'", timeout=60_000)
            expect(page.get_by_text("Rater drift:")).to_have_count(1)
        finally:
            demo.terminate()
    assert list(tmp_path.iterdir()) == []
