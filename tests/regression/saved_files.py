"""One small table, saved in the ways of instruments, survey tools and statistics programs."""

import gzip
import io
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd

from tests.regression.sample_tables import as_csv

NAMES = ["a", "b", "y"]
ROWS = [
    [a, b, round(3 * a + b / 10, 3)]
    for a, b in np.random.default_rng(0).uniform([1, 10], [9, 90], (12, 2)).round(2).tolist()
]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
SHUFFLED = FRAME.set_axis([7, 3, 11, 0, 5, 9, 1, 10, 4, 8, 2, 6])
PLAIN = [NAMES, *ROWS]


def aligned(rows):
    return "".join("".join(f"{cell!s:>10}" for cell in row) + "\n" for row in rows)


def xlsx(rows, merged=()):
    """``merged`` has the first and last line of merged cells in column A."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for top, bottom in merged:
        book.active.merge_cells(f"A{top}:A{bottom}")
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def moved_parts(*moves):
    """An xlsx workbook with each old text made new, in its parts' names and in their links."""

    def moved(text):
        for old, new in moves:
            text = text.replace(old, new)
        return text

    with zipfile.ZipFile(io.BytesIO(xlsx(PLAIN))) as book:
        return zipped({moved(name): moved(book.read(name).decode()) for name in book.namelist()})


def ods(rows, merged=()):
    def cell(value, span):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        start = f'table:table-cell office:value-type="{kind}" table:number-rows-spanned="{span}"'
        return f"<{start}><text:p>{value}</text:p></table:table-cell>"

    spans = {(top, 0): bottom - top + 1 for top, bottom in merged}
    body = "".join(
        "<table:table-row>"
        + "".join(cell(value, spans.get((line, c), 1)) for c, value in enumerate(row))
        + "</table:table-row>"
        for line, row in enumerate(rows, 1)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="a">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": "<a/>"})


def xls(rows):
    """Excel 97's records, as the one stream of a compound file with sectors of 512 bytes."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def start(part):
        return record(0x809, struct.pack("<HH12x", 0x600, part))

    def cell(row, column, value):
        place = struct.pack("<HHH", row, column, 0)
        if isinstance(value, str):
            return record(0x204, place + struct.pack("<HB", len(value), 0) + value.encode())
        return record(0x203, place + struct.pack("<d", value))

    def entry(name, kind, child, first, size):
        title = (name + "\0").encode("utf-16-le")
        return struct.pack(
            "<64sHBBiii36xiQ", title, len(title), kind, 1, -1, -1, child, first, size
        )

    book = start(5) + record(0x85, struct.pack("<IHBB1s", 37, 0, 1, 0, b"a")) + record(10)
    cells = b"".join(cell(r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row))
    stream = (book + start(16) + cells + record(10)).ljust(4096, b"\0")
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    chain = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    entries = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    return (
        header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + entries.ljust(512, b"\0") + stream
    )


_SPACED = as_csv(ROWS, " ")
_FORTRAN = [[f"{value:.5E}".replace("E", "D") for value in row] for row in ROWS]
_LOGGER = [["Logger 7"], NAMES, ["m", "s", "kg"]]
_STAMPED = [["2024-05-01 10:00:00", 1, *row] for row in ROWS]

FILES = {
    "plain": as_csv(PLAIN),
    "comments, then a header": '# run 7\n# a 5" pipe, "new\n' + aligned(PLAIN),
    "many comments": "# a line of prose, with commas\n" * 300 + as_csv(PLAIN),
    "commented rows": as_csv([*PLAIN[:3], ["#1.5", 2, 999], *PLAIN[3:5], ["# off"], *PLAIN[5:]]),
    "commented header": "# Notes\n# Room was warm\n#\n# Checked, twice\n#\n# a b y\n" + _SPACED,
    "commented header above a rule": "# oven trial three\n#  a  b  y\n# --- --- ---\n" + _SPACED,
    "commented names and units": "# a b y\n# m s kg\n" + _SPACED,
    "commented rows with ids": as_csv(
        [
            ["id", *NAMES],
            ["S0", *ROWS[0]],
            ["#S1", 1, 2, 999],
            *([f"S{r[0]}", *r] for r in ROWS[1:]),
        ]
    ),
    "commented header with a tab": "#\ta\tb\ty\n" + as_csv(ROWS, "\t"),
    "commented header with numbers": "# 1:a 2:b 3:y\n" + _SPACED,
    "commented header after a label": "#! FIELDS a b y\n#! SET low 0\n" + _SPACED,
    "a comment for each column": "# Column 1: a\n# Column 2: b\n# Column 3: y\n" + _SPACED,
    "a described comment for each column": "# 1 a Length [m]\n# 2 b Time taken [s]\n# 3 y M [kg]\n"
    + _SPACED,
    "other mark with commas": "% Model,beam\n% Version,6.1\n% a,b,y\n" + as_csv(ROWS),
    "other mark within the data": aligned(PLAIN[:2]) + "// Room was warm\n" + aligned(PLAIN[2:]),
    "remarks within the data": as_csv([*PLAIN[:5], ["Battery changed"], *PLAIN[5:]]),
    "a remark below spaced columns": aligned(PLAIN) + "Loop time of 0.5 on 1 core for 25 steps\n",
    "a logger that starts again": as_csv([*_LOGGER, *ROWS[:6], *_LOGGER, *ROWS[6:]]),
    "ruled lines": "".join(
        "+-----+-----+-----+\n" * (n < 2) + f"| {a} | {b} | {y} |\n"
        for n, (a, b, y) in enumerate(PLAIN)
    ),
    "reference data": "Data:  1 Response\n\n   Start 1   Start 2   Certified\n"
    "b1 =  500  250  2.389E+02  2.707E+00\n\nData:  a  b  y\n" + aligned(ROWS),
    "commented units": "a b y\n# m s kg\n" + _SPACED,
    "title, then a commented header": "Results\n\n# a,b,y\n" + as_csv(ROWS),
    "commented header with commas": "# a,b,y\n" + as_csv(ROWS),
    "other mark for comments": "% Model: beam\n% Columns: a, b, y\n" + _SPACED,
    "commented header with spaces": "# a b y\n# data follows here\n" + as_csv(ROWS),
    "comments after values": as_csv(PLAIN).replace(f"{ROWS[1][2]}\n", f"{ROWS[1][2]} # ok\n"),
    "comments with commas after values": as_csv(PLAIN).replace(
        f"{ROWS[1][2]}\n", f"{ROWS[1][2]} # odd, very\n"
    ),
    "long prose": "A long description, with details, and more.\n" * 40 + as_csv(PLAIN),
    "prose": "Bench notes, day two.\nThe room was warm, and 3 fans ran.\n\na b y\n" + _SPACED,
    "metadata": as_csv([["Source", "Site", "Lat", "Lon", "Height"], ["M", 1, 4.5, -1, 9], *PLAIN]),
    "metadata of the same width": as_csv([["Site", "Lat", "Lon"], [17, 4.5, -1.5], *PLAIN]),
    "metadata by lines": as_csv([*([f"Setting {n}", n] for n in range(14)), *PLAIN]),
    "logger": as_csv(
        [
            ["TOA5", "Mast", "CR1000", 4711, "CR1000.Std.32", "CPU:mast.CR1", 815, "Hourly"],
            ["TIMESTAMP", "RECORD", *NAMES],
            ["TS", "RN", "m", "s", "kg"],
            ["", "", "Avg", "Smp", "Tot"],
            *_STAMPED,
        ]
    ),
    "survey": as_csv(
        [
            NAMES,
            ["How long is it?", "How long did it take?", "What does it weigh?"],
            [f'{{"ImportId":"QID{n}"}}' for n in (1, 2, 3)],
            *ROWS,
        ]
    ),
    "survey with short questions": as_csv([NAMES, ["Your age", "Your pay", "Your mood"], *ROWS]),
    "survey with one-word questions": as_csv([NAMES, ["Age", "Pay", "Mood"], *ROWS]),
    "numbers below the names": as_csv([NAMES, ["(1)", "(2)", "(3)"], *ROWS]),
    "units with factors": as_csv([NAMES, ["1000 t", "100 km", "kg"], *ROWS]),
    "types below the names": as_csv([NAMES, ["5s", "14n", "10n"], *ROWS], "\t"),
    "a name too many": "Gain\t2\t2\n" * 4 + "a\tb\ty\tComment\n" + as_csv(ROWS, "\t"),
    "aligned with decimal commas": aligned(PLAIN).replace(".", ","),
    "aligned with tabs": "".join(
        f"{a}{chr(9) * (1 + n % 2)}{b}\t{y}\n" for n, (a, b, y) in enumerate(PLAIN)
    ),
    "aligned with units": "a (m)   b (s)   y (kg)\n" + aligned(ROWS),
    "aligned with an index": SHUFFLED.to_string() + "\n",
    "dates with times between spaces": "time a b y\n"
    + "".join(f"2024-05-01 10:00:00 {line}\n" for line in _SPACED.splitlines()),
    "spaces and tabs": "a b\ty\n" + "".join(f"{a} {b}\t{y}\n" for a, b, y in ROWS),
    "index from pandas": SHUFFLED.to_csv(),
    "index from pandas, saved again": SHUFFLED.reset_index(names="Unnamed: 0").to_csv(),
    "index from R": SHUFFLED.to_csv(sep=" ", index_label=False, quoting=2),
    "index from R, saved again": FRAME.set_axis(range(1, 13)).to_csv(index_label="X"),
    "index from R, sampled and saved again": SHUFFLED.rename(lambda n: 2 * n + 1).to_csv(
        index_label="X"
    ),
    "index from R, resampled": FRAME.set_axis([1, 1.1, 1.2, *range(4, 13)]).to_csv(),
    "index from R, as a column": SHUFFLED.to_csv(index_label="Row.names"),
    "index with repeats, as a column": FRAME.set_axis([*range(6)] * 2).to_csv(index_label="index"),
    "index of two levels": FRAME.set_index([[0, 1] * 6, [*range(6)] * 2]).to_csv(),
    "fortran": "a b y\n" + as_csv(_FORTRAN, " "),
    "fortran with short exponents": "a b y\n"
    + as_csv([[f"{value / 100:.6f}D2" for value in row] for row in ROWS], " "),
    "unicode text": as_csv(PLAIN, "\t").encode("utf-16"),
    "gzip": gzip.compress(as_csv(PLAIN).encode()),
    "parquet": SHUFFLED.to_parquet(),
    "parquet with lists": FRAME.assign(tags=[[1]] * 12).to_parquet(),
    "xls": xls(PLAIN),
    "ods": ods(PLAIN),
    "xlsx with its parts at the root": moved_parts(("xl/", "")),
    "xlsx with other names": moved_parts(("workbook.xml", "book.xml"), ("worksheets/", "d/")),
    "xlsx with a sheet outside": moved_parts(('"/xl/worksheets', '"../w'), ("xl/worksheets", "w")),
}
