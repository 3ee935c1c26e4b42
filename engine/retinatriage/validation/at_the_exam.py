"""Age and duration as they were at the exam. A list's reader counts them to today, which suits only a list to score."""

from dataclasses import replace
from datetime import date
from statistics import median_low

from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.exchange.lists.roster import cross_checked
from retinatriage.exchange.lists.table import Table
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.cells import BLANK, Cell
from retinatriage.inputs.checking import FOLLOWS_FROM, follow_dates

DATES = frozenset({"last_exam_date", *FOLLOWS_FROM.values()})
UNDATED = "today, which is too late if the exams were long ago. Their dates can be read as the last eye exam's"


def at_the_exam(table: Table) -> tuple[Table, str]:
    """Count age and duration to the exam, and return the table with a sentence that says so."""
    read = table.as_given
    blank = Coded.filled(BLANK, len(table))
    # Beside a last exam's grade, the date is that earlier exam's.
    exams = blank if "last_exam_grade" in table.inputs else table.cells("last_exam_date")
    dated = [cell.entry.typed for cell in exams.values if cell.entry]
    middle = median_low(dated) if dated else str(table.today)
    days = exams.map(lambda cell: date.fromisoformat(cell.entry.typed if cell.entry else middle))
    inputs, counted = {name: own for name, own in table.inputs.items() if name not in FOLLOWS_FROM.values()}, []
    for name, source in FOLLOWS_FROM.items():
        if source in read:
            inputs[name] = _counted(name, read.get(name, blank), read[source], days)
            if name not in read:
                counted.append(CATALOGUE[name].in_sentence)
    until = "the day of the last exam" if dated else UNDATED
    said = f"Dates give the {' and '.join(counted)} as of {until}." if counted else ""
    return replace(table, inputs=cross_checked(inputs, len(table), table.today)), said


def _counted(name: str, given: Coded[Cell], since: Coded[Cell], days: Coded[date]) -> Coded[Cell]:
    def count(row: int) -> Cell:
        if given[row].entry or not (start := since[row].entry):
            return given[row]
        follow_dates(entries := {FOLLOWS_FROM[name]: start}, {}, days[row])
        return Cell(entries.get(name))

    return once_for_each_kind((each.codes for each in (given, since, days)), count)
