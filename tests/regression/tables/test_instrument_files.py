"""Files as instruments, survey tools and statistics programs save them."""

import gzip
import io
import subprocess
import zipfile
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie.errors import InputError
from mlpie.regression.portable.notation import ColumnNotation, read_distinct
from mlpie.regression.tables import delimited, limits
from mlpie.regression.tables.aligned import Alignment
from mlpie.regression.tables.blocks import split_block
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.files import read_grid
from mlpie.regression.tables.options import AmbiguousTable, Options
from mlpie.regression.tables.reader import read_table
from mlpie.regression.tables.source import Source
from tests.programs import program
from tests.regression.sample_tables import as_csv, beside_y, read, said, save
from tests.regression.saved_files import FILES, FRAME, NAMES, ROWS, aligned, ods, xlsx, zipped
from tests.strategies import floats


def assert_clean(table):
    data = table.prepare("y")
    assert [variable.label for variable in data.variables] == ["a", "b"]
    np.testing.assert_allclose(np.array([*data.x, data.y]).T, ROWS, rtol=1e-12)


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_gives_the_clean_result(tmp_path, kind):
    assert_clean(read(tmp_path, FILES[kind]))


@pytest.mark.parametrize(
    "kind",
    [
        *("aligned with units", "logger", "commented names and units", "commented units"),
        "a described comment for each column",
    ],
)
def test_units_are_found_among_the_header_lines(tmp_path, kind):
    table = read(tmp_path, FILES[kind])
    assert [table.column(name).unit.symbol for name in NAMES] == ["m", "s", "kg"]


def test_questions_become_meanings_and_comments_are_counted(tmp_path):
    assert read(tmp_path, FILES["survey"]).column("a").meaning == "How long is it?"
    assert "Skipped 2 comments: lines 4 and 7" in said(read(tmp_path, FILES["commented rows"]))


@pytest.mark.parametrize(
    "firsts", [[f"#{n}" for n in range(12)], ["#1", "plain", "plain"] * 4, ["#N/A", *range(11)]]
)
def test_values_that_start_with_a_hash_are_no_comments(tmp_path, firsts):
    assert beside_y(tmp_path, firsts).rows == 12


@pytest.mark.parametrize("name", ["#", "# of rooms"])
def test_a_name_that_starts_with_a_hash_is_kept(tmp_path, name):
    assert beside_y(tmp_path, range(12), name=name).names == (name, "y")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text", ["plot number {}", "{} 5 kg bags", "2024-01-1{} 10:00", "1 00{}"])
def test_spaces_inside_cells_are_no_separators(tmp_path, separator, text):
    table = beside_y(tmp_path, [text.format(n % 10) for n in range(40)], separator, "a b")
    assert table.names == ("a b", "y")


def test_a_short_table_of_colours_is_no_comment(tmp_path):
    rows = [[f"#FF00{n}A", n + 0.5] for n in range(6)]
    assert read(tmp_path, [["My title"], ["colour", "final score"], *rows]).rows == 6


def test_a_gap_among_aligned_columns_stays_in_its_column(tmp_path):
    rows = [["town", *NAMES], *([["New York", "Oslo"][n % 2], *row] for n, row in enumerate(ROWS))]
    rows[1][2] = rows[4][2] = rows[6][1] = ""
    table = read(tmp_path, aligned(rows))
    assert table.columns[0].levels == ("New York", "Oslo")
    expected = [[np.nan if cell == "" else cell for cell in row[1:]] for row in rows[1:]]
    np.testing.assert_array_equal(table.values[1:].T, expected)


@pytest.mark.parametrize("town", ["New York", "Rio de Janeiro"])
def test_a_row_with_too_many_words_is_no_remark(tmp_path, town):
    rows = [f"{'Oslo' if n != 8 else town} {a} {y}\n" for n, (a, _, y) in enumerate(ROWS)]
    with pytest.raises(InputError, match=r"Line 10 has . cells"):
        read(tmp_path, "town a y\n" + "".join(rows))


def test_prose_as_wide_as_the_table_is_no_header(tmp_path):
    body = as_csv([[*NAMES, "z"], *([*row, 1] for row in ROWS)], " ")
    assert read(tmp_path, "Bench notes day two\n" + body).names == (*NAMES, "z")


def test_fortran_numbers_that_touch_are_parted(tmp_path):
    lines = "".join(f"{a:12.5E}{-b:12.5E}{y:12.5E}\n" for a, b, y in ROWS)
    assert read(tmp_path, "a b y\n" + lines).values[1].tolist() == [-b for _, b, _ in ROWS]


@pytest.mark.parametrize("values", [range(5, 65, 5), [3, 1, 900, *range(10, 19)], [1, 2] * 6])
def test_a_real_column_named_x_is_no_index(tmp_path, values):
    frame = FRAME.set_axis(list(values))
    assert read(tmp_path, frame.to_csv(index_label="X")).default_features("y") == ["X", "a", "b"]


def test_a_gap_among_unaligned_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Line 4 has 2 cells.*do not show which is missing"):
        read(tmp_path, as_csv([NAMES, *ROWS[:2], ROWS[2][1:], *ROWS[3:]], " "))


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["8:30", "0:45", "26:00"], [8.5, 0.75, 26], "h"),
        (["12:15 AM", "1:30 PM"], [0.25, 13.5], "h"),
        (["0 days 01:30:00", "1 days 00:00:36"], [1.5, 24.01], "h"),
        (["1h 30m", "45m", "PT2H"], [1.5, 0.75, 2], "h"),
        (["1.02:30:00", "2-00:15:00", "0 06:00:00"], [26.5, 48.25, 6], "h"),
        (["9am", "12pm", "9h30", "14:15 Uhr", "2 hours 30 minutes"], [9, 12, 9.5, 14.25, 2.5], "h"),
        (["1:22.5", "59:30", "1:00:00"], [1.375, 59.5, 60], "min"),
    ],
)
def test_durations_are_numbers(tmp_path, cells, values, unit):
    table = beside_y(tmp_path, cells * 3)
    assert table.values[0].tolist() == pytest.approx(values * 3)
    assert table.columns[0].unit.symbol == unit


def test_race_times_are_a_question_and_dilutions_a_category(tmp_path):
    cells = ["59:30", "1:02:00"] * 3
    with pytest.raises(AmbiguousTable, match="“59:30” on line 2 could be hours and minutes"):
        beside_y(tmp_path, cells).check("y")
    assert beside_y(tmp_path, cells, clock="m:s").values[0, :2].tolist() == [59.5, 62]
    assert beside_y(tmp_path, ["1:10", "1:20", "1:40"] * 3).columns[0].kind == "category"


def test_a_workbooks_times_are_hours(tmp_path):
    rows = [[timedelta(hours=30, minutes=30), time(6, 15)], [timedelta(hours=1), time(18)]]
    assert read(tmp_path, xlsx([["a", "b"], *rows])).values.tolist() == [[30.5, 1], [6.25, 18]]


@pytest.mark.parametrize(
    "form",
    [
        *("{:%b-%y}", "{:%B %Y}", "{:%Y-%m}", "{:%m/%Y}", "{:%YM%m}", "{:%Y %b}", "{:%d%b%Y}"),
        *("{:%Y}Q{q}", "{:%Y}-Q{q}", "Q{q} {:%Y}", "{q}Q{:%y}", "{:%y}Q{q}", "Qtr {q} {:%Y}"),
        *("{:%b%y}", "{:%B, %Y}", "{:%Y}m{m}", "{:%m.%Y}", "{:%A, %B %d, %Y}", "{:%c}"),
    ],
)
@pytest.mark.parametrize("year", [2020, 1967])
def test_months_and_quarters_are_dates(tmp_path, form, year):
    days = [date(year + n // 4, 1 + 3 * (n % 4), 1) for n in range(12)]
    table = beside_y(
        tmp_path, [form.format(day, q=day.month // 3 + 1, m=day.month) for day in days]
    )
    assert table.values[0].tolist() == [(day - date(1970, 1, 1)).days for day in days]


@pytest.mark.parametrize(
    "months",
    [
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
    ],
)
def test_months_are_read_as_spreadsheets_write_them_in_other_languages(tmp_path, months):
    days = [(date(2024, month, 1) - date(1970, 1, 1)).days for month in range(1, 13)]
    assert beside_y(tmp_path, [f"{name}-24" for name in months.split()]).values[0].tolist() == days


def test_a_time_zone_in_words_counts(tmp_path):
    cells = ["1970/01/02 1:00:00 PM GMT+1", "1970/01/03 06:30:00 GMT-05:30"] * 3
    assert beside_y(tmp_path, cells).values[0, :2].tolist() == [1.5, 2.5]


@pytest.mark.parametrize("form", ["Jan-{}", "Set {}", "10{}-3", "{}.2024"])
def test_days_labels_and_numbers_are_not_taken_for_months(tmp_path, form):
    assert beside_y(tmp_path, [form.format(n) for n in range(10, 30)]).columns[0].kind != "date"


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path, kind):
    rows = [["dose", "y"], *([n if n % 3 == 0 else None, n] for n in range(6))]
    content = (xlsx if kind == "xlsx" else ods)(rows, merged=[(2, 4), (5, 7)])
    assert read(tmp_path, content).values[0].tolist() == [0, 0, 0, 3, 3, 3]


def test_formulas_without_saved_values_are_named(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(xlsx([["Made today"]])))
    sheet = book.create_sheet("data")
    for row in [NAMES, *([a, b, f"=A{n}*2"] for n, (a, b, _) in enumerate(ROWS, 2))]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"“y”.*formulas have no saved values"):
        read_table(tmp_path / "a.xlsx").prepare("y")


def test_formulas_of_ods_without_saved_values_are_named(tmp_path):
    with zipfile.ZipFile(io.BytesIO(ods([NAMES, *([a, b, None] for a, b, _ in ROWS)]))) as book:
        formula = b'table-cell table:formula="of:=1"'
        parts = {n: book.read(n).replace(b"covered-table-cell", formula) for n in book.namelist()}
    with pytest.raises(InputError, match=r"“y”.*formulas have no saved values"):
        read(tmp_path, zipped(parts)).prepare("y")


def test_an_xls_workbook_of_libreoffice_keeps_its_formats(tmp_path):
    rows = [[n / 10, timedelta(hours=20 + n), f"=A{n + 2}*10", 1 / 4] for n in range(6)]
    book = openpyxl.load_workbook(io.BytesIO(xlsx([["share", "took", "y", "plain"], *rows])))
    for cell in book.active["A"]:
        cell.number_format = "0.0%"
    book.save(tmp_path / "a.xlsx")
    command = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    command += ["--headless", "--convert-to", "xls", "--outdir", tmp_path, tmp_path / "a.xlsx"]
    subprocess.run(command, check=True, capture_output=True)
    table = read_table(tmp_path / "a.xls")
    assert table.values[:, 5].tolist() == [0.5, 25, 5, 0.25]
    assert [column.notation.affix for column in table.columns] == ["%", "", "", ""]


def test_parquet_keeps_its_types(tmp_path):
    frame = FRAME.assign(
        when=pd.date_range("1970-01-02 01:00", periods=len(ROWS), tz="Etc/GMT-1"),
        took=pd.Timedelta(minutes=90),
        state=pd.Categorical(["ice", "water", "steam"] * 4, ["ice", "water", "steam"], True),
        on=[True, False] * 6,
        quarter=pd.period_range("1970Q2", periods=len(ROWS), freq="Q"),
    )
    table = read(tmp_path, frame.to_parquet())
    assert table.values[[3, 4, 7], 0].tolist() == [1, 1.5, 90]
    assert (table.column("state").order, table.column("on").kind) == (
        ("ice", "water", "steam"),
        "yes/no",
    )


def test_limits_hold_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read(tmp_path, gzip.compress(b"a,b\n" + b"1,2\n" * 300_000))
    repeated = pa.DictionaryArray.from_arrays([0] * 1500, ["x" * 1000])
    pyarrow.parquet.write_table(pa.table({"a": repeated}), tmp_path / "a", store_schema=False)
    with pytest.raises(InputError, match="unpacks to at least 2 MB"):
        read_table(tmp_path / "a")
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="more than 1,000 rows"):
        read_table(tmp_path / "a")


def test_too_many_lines_between_spaces_are_refused_before_any_is_split(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    assert read(tmp_path, "a b\n" + "1 2\n# note\n" * 1000).rows == 1000
    monkeypatch.setattr(Alignment, "split", None)
    with pytest.raises(InputError, match="more than 1,000 rows"):
        read(tmp_path, "a b\n" + "1 2\n" * 3000)


def test_empty_lines_do_not_become_a_block_of_wide_rows():
    assert split_block("a," * 999 + "\n" * 1000, 1, Source("text", separator=",")) is None


def test_repeated_cells_of_ods_count_towards_the_limit(tmp_path):
    with zipfile.ZipFile(io.BytesIO(ods([[1] * 20]))) as small:
        parts = {name: small.read(name) for name in small.namelist()}
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        for name, part in parts.items():
            repeated = b'<table:table-row table:number-rows-repeated="1000000">'
            archive.writestr(name, part.replace(b"<table:table-row>", repeated))
    with pytest.raises(InputError, match="reaches to cell K1000000"):
        read_table(tmp_path / "a.ods")


SPELLINGS = (
    "1|-2.5|1e3|+.5|7.|1,5|1.234|1,234|-|NA|1e999|nan|0x1|1-2|3kg|é|| 4|2024-02-29|2024-02-30|"
    "2024-02-29T10:00|2024-01-01 10:00:00+01:00|0000-01-01"
)
CELLS = st.sampled_from(SPELLINGS.split("|"))
NOTATIONS = [
    ColumnNotation(),
    ColumnNotation(decimal=","),
    ColumnNotation(doubtful=",."),
    ColumnNotation("date"),
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(CELLS | floats().map(repr), min_size=1, max_size=4), st.sampled_from(NOTATIONS))
def test_arrow_converts_a_cell_as_its_notation_does(cells, notation):
    expected = read_distinct(notation, cells, np.arange(len(cells)))
    np.testing.assert_array_equal(Cells.of(cells).read(notation).values, expected.values)


BARE_LINES = st.sampled_from(
    ["NA,NA,1", "é,1,", "r,+1,1e3", "r,NB,1", "r,1,2,", "r,1\r,2", "r,inf,1"]
)
ODD_LINES = st.sampled_from(
    ["", ",,", " , ,", "a,b,y", "Subtotal,1,2", "# note", '"x\ny",1,2', '"q""", 1,2', "1,2", ",1,2"]
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(1, 700), ODD_LINES | BARE_LINES), max_size=5),
    st.sampled_from(["\n", "\r", "\r\n"]),
)
def test_arrow_splits_a_file_as_the_csv_module_does(tmp_path_factory, odd, ending):
    lines = ["a,b,y", *(f"r{n},{n},{n / 4}" for n in range(700)), "Total,1,2"]
    for place, line in odd:
        lines.insert(place, line)
    path = save(tmp_path_factory.getbasetemp(), ending.join(lines))

    def contents():
        grid, table = read_grid(path, None, Options(), []), read_table(path)
        cells = [grid.column(position).tolist() for position in range(3)]
        return cells, table.lines.tolist(), repr(table.values.tolist()), sorted(table.file_notes)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_CHARACTERS", 3000)
        by_blocks = contents()
        patch.setattr(delimited, "split_block", lambda *_: None)
        assert by_blocks == contents()


@pytest.mark.parametrize(("late", "value"), [("1.250", 1250), ("NA", np.nan), ("0x10", np.nan)])
def test_a_late_cell_of_a_long_file_follows_the_same_rules(tmp_path, monkeypatch, late, value):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 2000)
    cells = [*(f"{n},5" for n in range(900)), late, "1,250"]
    values = beside_y(tmp_path, cells, ";").values[0]
    np.testing.assert_array_equal(values, [*np.arange(900) + 0.5, value, 1.25])
