"""The rows of a list or a results sheet that say that an eye exam's appointment was missed."""

from datetime import date
from functools import partial

import numpy as np

from retinatriage.care.record import Absence
from retinatriage.exchange.lists.findings import is_absence
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.grades import NO_EXAM


def absences(table: Table) -> dict[int, Absence]:
    """Return them by row. A result in another column shows that the patient came."""
    absent, examined = np.zeros((2, len(table)), bool)
    for column in table.mapping:
        if column.findings:
            no_exam = column.findings.array(lambda found: bool(found and found.grade == NO_EXAM), bool)
            texts = table.sheet.columns[column.header]
            absent |= no_exam & texts.array(partial(is_absence, header=column.header), bool)
            examined |= ~no_exam & column.findings.array(bool, bool)
    dated = [column.inputs["last_exam_date"] for column in table.mapping if "last_exam_date" in column.inputs]

    def day_of(row: int) -> date | None:
        entries = (cells[row].entry for cells in dated)
        return max((date.fromisoformat(entry.typed) for entry in entries if entry), default=None)

    return {row: Absence(day_of(row)) for row in np.flatnonzero(absent & ~examined).tolist()}
