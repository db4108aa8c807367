"""The stated limits on a table. The largest table that they allow is read within 2 GB."""

MAX_BYTES = 800_000_000
MAX_UNPACKED_BYTES = 250_000_000  # Of a workbook, which is a zip archive.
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

SUMMARY = (
    f"CSV, TSV or xlsx, with at least {MIN_ROWS} rows. At most {MAX_BYTES // 10**6} MB, "
    f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS // 10**6} million cells."
)
