import click
from click.testing import CliRunner

from monitor.cli.reading import reading_options, report_reading
from monitor.readers.options import ReadOptions
from tests.readers.helpers import read


def test_the_options_reach_the_command_as_one_object():
    received = []

    @click.command()
    @reading_options
    @click.option("--other")
    def command(options, codebook_file, other):
        received.extend([options, codebook_file, other])

    CliRunner().invoke(command, ["--item", "a,b", "--item", "c", '--categories=-1, "x, y"', "--other", "o"])
    assert received == [ReadOptions(item=("a,b", "c"), categories=("-1", "x, y")), None, "o"]


def test_the_report_goes_to_standard_error_without_control_codes(capsys):
    report_reading(read("item,rater,value\n\x1b[2J,R1,a\n\x1b[2J,R1,b\n2,R1,\n"))
    output = capsys.readouterr()
    assert not output.out
    assert "Ratings in conflict with an earlier row: 1." in output.err
    assert "row 3: R1 gave item  [2J 'b'" in output.err
