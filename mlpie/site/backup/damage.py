"""What is wrong with the stored tables, which a backup would otherwise keep without a word."""

from collections.abc import Iterator
from typing import Any

from mlpie.regression.data import Data
from mlpie.regression.tables.table import Table
from mlpie.runs.models import Dataset
from mlpie.runs.models.files import DAMAGE, DRAFT
from mlpie.site.backup import database


def damage() -> Iterator[str]:
    """A sentence for each table that has a missing or truncated file."""
    model: Any = database.tables_after(database.applied_migrations())[Dataset._meta.db_table]
    for pk, title, example in model.objects.exclude(rows=None).values_list(
        "pk", "title", "example"
    ):
        folder = Dataset(pk=pk).folder
        has_source = example or (folder / "source").exists()
        try:
            Table.load(folder / "table")
            for record in folder.glob("*/*/data.json"):
                if DRAFT not in record.relative_to(folder).parts[0]:
                    Data.load(record.parent)
        except DAMAGE:
            outlook = "It is rebuilt when it is next used" if has_source else "Its file is gone too"
            yield f"The stored table “{title}” is missing or damaged, in {folder}. {outlook}."
        else:
            if not has_source:
                yield f"The uploaded file of “{title}” is missing from {folder}."
