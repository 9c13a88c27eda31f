import json
import re
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from monitor.cli.main import cli
from monitor.cli.output import table_text, write_file
from monitor.errors import UserError
from tests.support import as_csv, run, simulated_rows


@pytest.fixture
def ratings(tmp_path):
    (path := tmp_path / "ratings.csv").write_text(as_csv(simulated_rows(1300, drift=range(900, 1300))))
    return path


def output(*arguments):
    result = run(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_stored_study_gives_the_figures_and_alerts_of_its_file(ratings):
    assert output("import", ratings, "--study", "s")["counts"]["new"] == 2600
    before = output("status", "--study", "s")
    assert output("refresh")["runs"][0]["error"] is None
    after = output("status", "--study", "S")
    assert (before["refreshed_at"], bool(after["refreshed_at"])) == (None, True)
    assert before["variables"] == after["variables"] == output("agree", ratings)["variables"]

    (stored,), (replayed,) = output("alerts", "--study", "s")["alerts"], output("drift", ratings)["alerts"]
    assert stored == replayed | {"id": 1, "state": "open"}
    assert (replayed["kind"], replayed["rater"], replayed["variable"]) == ("rater_drift", "R1", "value")
    assert "2026-02-01" < replayed["onset"] < replayed["detected_at"]


def test_alerts_are_current_straight_after_an_import(ratings):
    CliRunner().invoke(cli, ["import", str(ratings), "--study", "s"])
    assert "Rater drift" in CliRunner().invoke(cli, ["alerts", "--study", "s"]).stdout


def test_a_notification_address_can_be_piped_in(study):
    arguments = ["notify", "add", "team", "--study", study.name, "--db", str(study.database.file)]
    result = CliRunner().invoke(cli, arguments, input="json://127.0.0.1/hook\n")
    assert result.output.startswith("Added 'team'")


def test_a_printed_table_has_no_empty_column():
    assert table_text(("rater", "note", "n"), [("R1", "", 0)]).splitlines()[0].split() == ["rater", "n"]


def test_an_import_is_listed_and_can_be_undone(tmp_path):
    (path := tmp_path / "a.csv").write_text("item,rater,value\n1,A,x\n1,B,y\n")
    assert "2 new, 0 duplicate" in run("import", path, "--study", "s").stdout
    assert "Undid import 1 of a.csv" in run("undo", "--study", "s").stdout
    assert "undone" in run("history", "--study", "s").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("import", "{}", "--study", "s"), "--rater-from-file"),
        (("status", "--study", "none"), "There is no study 'none'"),
        (("refresh", "--db", "{}"), "cannot be used"),
    ],
)
def test_bad_input_gets_one_message_and_no_traceback(tmp_path, arguments, message):
    (path := tmp_path / "a.csv").write_text("item,value\n" + "1,x\n2,y\n" * 50)
    result = run(*(argument.format(path) for argument in arguments))
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (("--help",), {"numpy", "pyarrow", "sqlalchemy"}),
        (("agree", "{}", "--json"), {"pandas", "sqlalchemy", "scipy.stats"}),
        (("import", "{}", "--study", "s"), {"pandas", "streamlit", "scipy.stats"}),
    ],
)
def test_commands_do_not_wait_for_libraries_they_have_no_use_for(ratings, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "monitor", *(each.format(ratings) for each in arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_a_full_disk_leaves_the_file_that_was_there(tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "out.csv").write_text("earlier")
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limit[1]))
    try:
        with pytest.raises(UserError, match="cannot be written"):
            write_file(path, b"x" * 2_000_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert [(each.name, each.read_text()[:10]) for each in tmp_path.iterdir()] == [("out.csv", "earlier")]


@pytest.mark.parametrize("arguments", [("drift", __file__, "--target"), ("plan", "--margin"), ("worker", "--every")])
def test_a_range_of_numbers_leaves_out_nan(arguments):
    result = CliRunner().invoke(cli, [*arguments, "nan"])
    assert result.exit_code == 2 and "nan is not in the range" in result.stderr


def commands(group):
    for command in group.commands.values():
        yield command
        yield from commands(command) if isinstance(command, click.Group) else ()


def test_every_option_is_explained_and_no_summary_is_cut_short():
    every = list(commands(cli))
    options = [(each.name, one) for each in every for one in each.params if isinstance(one, click.Option)]
    assert [(name, option.name) for name, option in options if not option.help] == []
    assert [each.name for each in every if not each.help or "..." in each.get_short_help_str(60)] == []


def test_help_begins_with_what_a_newcomer_needs():
    listed = re.findall(r"^  ([a-z][\w-]+)  ", CliRunner().invoke(cli, ["--help"]).stdout, re.MULTILINE)
    assert listed[:3] == ["demo", "import", "serve"] and sorted(listed) == sorted(cli.commands)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep file names in Unicode")
def test_a_file_name_that_is_not_text_gets_a_message(ratings):
    result = run("import", ratings.rename(ratings.with_name("caf\udce9.csv")), "--study", "s")
    assert result.returncode == 1 and result.stderr.endswith("Retype or rename it.\n")
