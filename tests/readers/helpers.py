import io
import json
import zipfile

import pytest
import xlsxwriter

from monitor.errors import UserError
from monitor.readers.options import ReadOptions
from monitor.readers.read import Source, read_files


def source(content, name="ratings.csv"):
    if isinstance(content, list):
        content = json.dumps(content)
    return Source(name, content.encode() if isinstance(content, str) else content)


def read(content, name="ratings.csv", codebook=None, **options):
    """`content` is one file's, or a dict of several by name."""
    files = content if isinstance(content, dict) else {name: content}
    return read_files([source(one, name) for name, one in files.items()], ReadOptions(**options), codebook or {})


def refusal(content, *arguments, **options):
    with pytest.raises(UserError) as caught:
        read(content, *arguments, **options)
    return caught.value


def rows(reading, columns="item rater value"):
    return [tuple(row.values()) for row in reading.ratings.select(columns.split()).to_pylist()]


def column(reading, name="value"):
    return reading.ratings[name].to_pylist()


def times(reading):
    return [time and time.strftime("%Y-%m-%d %H:%M:%S") for time in column(reading, "time")]


def said(reading):
    return " ".join(reading.understood)


def of_values(*values):
    """A long file with an item for each value."""
    return "item\trater\tvalue\n" + "".join(f"i{at}\tR1\t{value}\n" for at, value in enumerate(values))


def table(header, row, count=30):
    return header + "\n" + "".join(",".join(map(str, row(at))) + "\n" for at in range(count))


def by_two_raters(header, row, items=30):
    return table(header, lambda at: row(at // 2, f"R{at % 2}"), 2 * items)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def archive(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return output.getvalue()


def workbook(sheets, change=None):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(table):
                sheet.write_row(at, 0, row)
        if change:
            change(book)
    return output.getvalue()
