"""One small table of houses, and ways to save it."""

import csv
import io
from datetime import date, timedelta

import numpy as np
import openpyxl

from mlpie.regression.tables.reader import read_table

HEADER = ["id", "sold", "city", "garden", "area", "change", "price"]
CITIES = ["Zürich", "New York", "Oslo"]

AWKWARD_NAMES = [
    *("E", "I", "S", "N", "pi", "gamma", "exec", "lambda", "None", "class", "print"),
    *("np", "sympy", "table", "predict", "expression", "target", "re", "max", "log", "_number"),
    *("floor area", "speed (m/s)", "T [°C]", "a-b", "a*b", "2nd", "50%", "$ cost", "x.1"),
    *("<b>x</b>", "a&b", 'say "x"', "it's", "`tick`", "back\\slash", "{0}", "a_b^c", '"""'),
    *("=1+1", "площадь", "面积", "μ", "ﬁ", "📈", "[a = b]", "x); import os; (1"),
]


def houses(count=24):
    rng = np.random.default_rng(0)
    return [
        [
            row + 1,
            date(2023, 1, 20) + timedelta(days=17 * row),
            CITIES[row % 3],
            ["yes", "no"][row % 2],
            round(rng.uniform(30, 200), 1),
            round(rng.normal(), 2),
            round(rng.uniform(1e3, 2e6), 2),
        ]
        for row in range(count)
    ]


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def save(folder, content, name="table.csv"):
    """``content`` is bytes, text or rows."""
    if not isinstance(content, str | bytes):
        content = as_csv(content)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_workbook(folder, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def read(folder, content, **options):
    return read_table(save(folder, content), **options)


def beside_y(folder, cells, separator=",", name="x", **options):
    """The table of ``cells`` in a column beside a target that shows no decimal mark."""
    rows = [[name, "y"], *([cell, row * row] for row, cell in enumerate(cells))]
    return read(folder, as_csv(rows, separator), **options)


def said(*holders):
    return " ".join(note for holder in holders for note in holder.notes)
