"""Writing a study's tables, codebook and protocol to a file. A worker does it."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from mlpie.csv_files import csv_line
from mlpie.runs.models import BackgroundTask
from mlpie.stored import Format
from survey.review import rows
from survey.review.codebook import NOTES, codebook
from survey.review.records import Records
from survey.review.rows import Row

FILES = {"csv": ("study.zip", "application/zip"), "json": ("study.json", "application/json")}
EXPORT = Format("study's export", 2, "mlpie-study")

# With these, anyone who reads a published export could claim payment or course credit.
_SECRETS = ("completion_code", "completion_url", "screened_code", "screened_url")


class Export:
    """Rows pass through one at a time. Only an ``identified`` export has the recruiter's ids."""

    def __init__(self, records: Records, identified: bool = False) -> None:
        self.records, self.identified = records, identified
        self.codebook = codebook(records.study, identified)
        self.written: Counter[str] = Counter()

    def table(self, name: str) -> Iterator[Row]:
        for row in rows.TABLES[name](self.records):
            self.written[name] += 1
            yield {column: _plain(row[column]) for column in self.codebook[name]}

    def about(self) -> dict[str, Any]:
        study = self.records.study
        protocol = study.protocol or study.describe()
        hidden = {} if self.identified else {name: None for name in _SECRETS if name in protocol}
        removed = study.conditions.exclude(prior_removed_at=None)
        return {
            **EXPORT.stamp({}),
            "notes": NOTES,
            "opened_at": _plain(study.opened_at),
            "withdrawals": study.withdrawals,
            "quota_changes": study.quota_changes,
            "baseline_seeds": study.pool,
            "priors_removed_at": {each.name: _plain(each.prior_removed_at) for each in removed},
            "includes_simulated": self.records.simulated,
            "protocol": protocol | hidden,
        }

    def write_csv(self, path: Path) -> None:
        """A ZIP archive with a CSV file for each table, the codebook, the protocol and a script."""
        entries = (
            {"table": name, "column": column, "meaning": meaning}
            for name, columns in self.codebook.items()
            for column, meaning in columns.items()
        )
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("protocol.json", json.dumps(self.about(), indent=2))
            here = Path(__file__).parent
            archive.write(here / "reproduce.py", "reproduce.py")
            archive.write(here / "statistics.py", "intervals.py")
            _add_csv(archive, "codebook", ["table", "column", "meaning"], entries)
            for name, columns in self.codebook.items():
                _add_csv(archive, name, columns, self.table(name))

    def write_json(self, path: Path) -> None:
        """One object: what ``about`` gives, the codebook, and a list of rows for each table."""
        with path.open("w", encoding="utf-8") as file:
            file.write(json.dumps({**self.about(), "codebook": self.codebook}).removesuffix("}"))
            for name in self.codebook:
                _add_list(file, name, self.table(name))
            file.write("}\n")


def export_path(task: BackgroundTask) -> Path:
    return task.folder / FILES[task.arguments["form"]][0]


def _add_csv(archive: ZipFile, name: str, columns: Iterable[str], table: Iterable[Row]) -> None:
    member = archive.open(f"{name}.csv", "w", force_zip64=True)
    with io.TextIOWrapper(member, "utf-8-sig", newline="") as file:  # Excel needs the mark.
        file.write(csv_line(columns))
        file.writelines(csv_line(map(_cell, row.values())) for row in table)


def _add_list(file: TextIO, name: str, table: Iterable[Row]) -> None:
    file.write(f',\n"{name}": [')
    for number, row in enumerate(table):
        file.write(f"{',' * bool(number)}\n{json.dumps(row)}")
    file.write("]")


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return None if value == "" else value


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value
