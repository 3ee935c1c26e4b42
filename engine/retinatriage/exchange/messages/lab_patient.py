"""One patient as read from a lab file: a checked value of each input, and what could not be read."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from retinatriage.care.record import ImportedRow, ImportedValue
from retinatriage.care.values import is_old
from retinatriage.exchange.messages.statements import When
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.checking import read_value
from retinatriage.inputs.text import UnreadableError

_OTHER_LABELS = {"urea": "Urea", "blood_pressure": "Blood pressure", "acuity": "Acuity of the stated eye"}
"""Tests that are no input themselves, but give one."""
_ADVICE_FOR_TYPISTS = re.compile(r" (Type|Leave it|Correct or) [^.]*\.$")


@dataclass(frozen=True)
class Value:
    value: float | str
    """In `unit`, the input's standard one."""
    unit: str
    date: datetime.date | None
    typed: str
    """Text for the form: in the laboratory's unit where the form has it, and to five figures at most."""
    lasting: bool = False
    """True whatever its date, as a diagnosis is."""
    disputed: bool = False
    """The file gives another value for the same moment."""
    remark: str = ""

    def is_old(self, name: str, today: datetime.date) -> bool:
        """Tell whether this value of an input should be measured or asked again."""
        return bool(self.date and not self.lasting and is_old(name, self.date, today))


@dataclass(frozen=True)
class LabPatient:
    id: str
    name: str
    inputs: Mapping[str, Value]
    """In the catalogue's order."""
    problems: tuple[str, ...]
    other_ids: tuple[str, ...] = ()
    unclear: Mapping[str, str] = field(default_factory=dict)
    """By input, the problems that could change the plan. Where the input has a value too, that value stands."""
    unclear_dates: Mapping[str, datetime.date] = field(default_factory=dict)
    """The day of each result that could not be read, so that it hides older results and no newer one."""

    def imported_row(self, today: datetime.date, source: str = "", batch: int = 0) -> ImportedRow:
        """Return the patient as dated facts for the register, with every problem."""
        values: dict[str, ImportedValue] = {name: ("", problem, "") for name, problem in self.unclear.items()}
        dates = dict(self.unclear_dates)
        for name, value in self.inputs.items():
            problem = self.unclear.get(name, "")
            values[name] = (value.typed, problem, value.remark) if problem or value.remark else value.typed
            if value.date:
                dates[name] = min(value.date, today)
        others = tuple(problem for problem in self.problems if problem not in self.unclear.values())
        return ImportedRow(today, values, dates, "lab file", source, batch=batch, problems=others)


class Draft:
    """Collects one patient's values and problems."""

    def __init__(self, today: datetime.date, problems: list[str]) -> None:
        self.today, self.problems = today, list(problems)
        self.values: dict[str, Value] = {}
        self.unclear: dict[str, str] = {}
        self.unclear_dates: dict[str, datetime.date] = {}

    def take(
        self, name: str, text: str, day: datetime.date | None = None, remark: str = "", lasting: bool = True
    ) -> None:
        """Set an input from text as one would type it, or report why it cannot be."""
        try:
            _, entry = read_value(name, text, self.today)
        except UnreadableError as error:
            self.leave_out(name, str(error))
        else:
            self.values[name] = Value(entry.value, entry.unit, day, entry.typed, lasting, remark=remark)

    def typed(self, name: str) -> str:
        """Return the value that has been taken for an input, or nothing."""
        return self.values[name].typed if name in self.values else ""

    def ask(self, name: str, problem: str, when: When | None = None) -> None:
        """Report a problem that could change an input, and so the plan."""
        self.problems.append(problem)
        self.unclear.setdefault(name, problem)
        if day := self.day_of(when):
            self.unclear_dates.setdefault(name, day)

    def leave_out(self, name: str, why: str, when: When | None = None) -> None:
        """Blank an input that the file gives in a form that cannot be used."""
        self.values.pop(name, None)
        self.ask(name, f"{label_of(name)}{of_day(when)} was left out. {_ADVICE_FOR_TYPISTS.sub('', why)}", when)

    def is_past(self, when: When | None) -> bool:
        """Tell whether a time is not in the future. The sender's day may be a day ahead of the clinic's."""
        return not when or (when.day - self.today).days <= 1

    def day_of(self, when: When | None) -> datetime.date | None:
        """Return the day of a time, unless it is missing or in the future."""
        return min(when.day, self.today) if when and self.is_past(when) else None


def label_of(name: str) -> str:
    return _OTHER_LABELS.get(name) or CATALOGUE[name].label


def of_day(when: When | None) -> str:
    return f" of {when.day}" if when else ""
