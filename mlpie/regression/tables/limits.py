"""The stated limits on a table. The largest table that they allow is read within 2 GB."""

import math

from mlpie.errors import InputError

MAX_BYTES = 800_000_000  # Also once a gzip or Parquet file is unpacked.
MAX_UNPACKED_BYTES = 250_000_000  # Of a workbook.
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
MAX_SHEET_CELLS = 10_000_000  # From A1 to the last row and column in use.
MAX_ROW_CHARACTERS = 1_000_000
MAX_CATEGORIES = 50
MAX_NAME_LENGTH = 200  # Of a column or a category.
MAX_VARIABLES = 1_000  # Once each category has become a variable.
MAX_VALUES = 60_000_000  # Rows times variables.
MIN_ROWS = 5

FORMATS = "CSV or other text, xlsx, xls, ods or Parquet"
SUFFIXES = ".csv,.tsv,.tab,.txt,.dat,.prn,.log,.out,.asc,.gz,.xlsx,.xlsm,.xls,.ods,.parquet"
SUMMARY = (
    f"{FORMATS}, with at least {MIN_ROWS} rows. At most {MAX_BYTES // 10**6} MB, "
    f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS // 10**6} million cells."
)


def check_size(what: str, size: int, most: int, advice: str = "") -> None:
    """``what`` starts the message. The size is rounded up, so that it never equals the limit."""
    if size > most:
        megabytes = math.ceil(size / 10**6)
        raise InputError(f"{what} {megabytes:,} MB, and the limit is {most // 10**6} MB.{advice}")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if rows > (most := min(MAX_ROWS, MAX_CELLS // max(columns, 1))):
        raise InputError(
            f"The table has more than {most:,} rows, which is the limit for {columns:,} columns."
        )
