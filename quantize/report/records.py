"""A sweep's rows as the records of the JSON and the CSV."""

from __future__ import annotations

import csv
from io import StringIO
from typing import Any

from quantize.report.sweeping import Row, Sweep


def record(row: Row) -> dict[str, Any]:
    return vars(row) | {"palette": row.palette.hex}


def to_csv(sweep: Sweep) -> bytes:
    """Return the rows as CSV. No cell holds free text, so a spreadsheet finds no formula to run."""
    records = [record(row) | {"palette": " ".join(row.palette.hex)} for row in sweep]
    text = StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode()
