"""Read an example table. The web process lists the examples, and only workers read them."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mlpie.regression.examples import Example
from mlpie.regression.tables.reader import read_table
from mlpie.regression.tables.table import Table


def read_example(example: Example) -> Table:
    """The table that its download gives, with the example's own choice of columns."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "example.csv"
        path.write_bytes(example.as_csv().encode())
        table = read_table(path)
    columns = tuple(
        replace(column, default=False, reason=example.left_out[column.name])
        if column.name in example.left_out
        else column
        for column in table.columns
    )
    return replace(table, columns=columns)
