"""A patient as the care rules and the models see them on one day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

from retinatriage.care.result import Level
from retinatriage.inputs.checking import ONSET_AGE, Checked
from retinatriage.inputs.kinds import Entry
from retinatriage.inputs.typed_dates import Period
from retinatriage.inputs.vision import Eye

if TYPE_CHECKING:  # The form opens without the classes of the record.
    from retinatriage.care.record import Decision, Record


class RuleFinding(NamedTuple):
    """What one rule asks for."""

    rule: str
    level: Level
    due: date
    """May have passed."""
    reason: str
    sources: tuple[str, ...]
    start: date | None = None
    """The day from which the interval runs, if it is known."""
    text: str | None = None
    """Takes the place of the level's sentence."""
    period: Period | None = None
    """The month or the year that `start` only stands for. For a referral, it ends by the day when it was entered."""

    def is_surely_overdue(self, today: date) -> bool:
        """Say whether the interval has run out, whichever day of its period it ran from."""
        return self.due < today - (self.period.last - self.period.first) if self.period else self.due < today


class Cause(NamedTuple):
    """One reason for a referral."""

    key: str
    """Names it in the steps that concern it."""
    finding: RuleFinding
    opened: date
    number: int
    """That of the record which opened it."""
    filed: date
    """The day on which that record was saved, by the computer's clock."""


@dataclass(frozen=True)
class Referral:
    """An open referral. A patient has one at most, with all the causes that nothing has closed."""

    causes: tuple[Cause, ...]
    """The most pressing first."""
    status: Literal["needed", "sent", "booked"] = "needed"
    since: date | None = None
    """The day on which it was sent or booked."""
    appointment: date | None = None


@dataclass(frozen=True)
class PatientState(Checked):
    """The value that stands for each input, and what the record knows beyond its values."""

    typed: Mapping[str, Entry] = field(default_factory=dict)
    """The visit that is being typed. The record may overrule some of it in `entries`."""
    dates: Mapping[str, date] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    """With `dates`, when each value was measured and where it comes from."""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """Why an imported value could not be used."""
    remarks: Mapping[str, str] = field(default_factory=dict)
    """How an imported value was understood."""
    circumstances: Mapping[str, date] = field(default_factory=dict)
    """What a rule's `during` and `unless` can name, each with the day on which it began."""
    referral: Referral | None = None
    own_date: "Record[Decision] | None" = None
    long_standing: "tuple[Record[Decision], ...]" = ()
    """With `own_date`, the clinicians' decisions that have not lapsed."""
    findings: frozenset[str] = frozenset()
    """The keys of all that has been found, for a new decision to keep."""
    oedema: Mapping[Eye, bool] = field(default_factory=dict)
    """For each eye that an exam on record answers for."""
    onset_age: float | None = None
    """Fixed on an earlier day, where a birth date and a diagnosis date do not give it."""

    @property
    def is_an_emergency(self) -> bool:
        """Whether a red flag awaits a specialist. Words in a list that may tell of one count too."""
        return bool(self.referral and any(cause.finding.rule == "sudden_symptoms" for cause in self.referral.causes))

    def number(self, name: str) -> float | None:
        return self.onset_age if name == ONSET_AGE else super().number(name)
