"""What release 0.1 stored, and what it read from that."""

import csv
import io
import json
from pathlib import Path

SAMPLES = Path(__file__).parent / "0.1"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def predictions_in(data):
    """The column of a predictions file for new.csv, which has semicolons and decimal commas."""
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=";")
    cells = [row["predicted price"].replace(",", ".") for row in rows]
    return [float(cell) if cell else None for cell in cells]
