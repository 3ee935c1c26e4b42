"""A clinic's patients or pairs of exams, one row each, ready to be checked against one model's outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import compress

import numpy as np

from retinatriage.care.result import eye_of
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.children import children
from retinatriage.exchange.lists.coded import Coded
from retinatriage.exchange.lists.people import as_of_last_value
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.vision import PER_EYE, Eye
from retinatriage.models.course.chain import NO_EXAM
from retinatriage.models.course.exams import Exams, read_exams, read_eye_exams
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.eyes import EITHER, inputs_of, result_names
from retinatriage.models.pack import Pack
from retinatriage.programme.ranking import Status, rank
from retinatriage.programme.scoring import columns_of, rows_for
from retinatriage.settings import Settings
from retinatriage.validation.groups import Group, patient_groups
from retinatriage.validation.summary import FEWEST_CASES
from retinatriage.words import counted

WITHIN_DAYS = 180
"""By default, the longest time from an assessment to the exam that checks it."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Everyone whom the app would score, examined or not."""

    pack: Pack
    outcome: str
    eye: Eye | None = None
    """For an outcome of one eye, which."""
    assumed: bool = False
    """Whether nothing but the default says that `outcome` is what was recorded."""
    source: str
    """A sentence that says where the outcomes come from."""
    rows: np.ndarray
    """As `pack` takes them."""
    y: np.ndarray
    """1 for a case, 0 for a non-case, and NaN where there is no result."""
    groups: Sequence[Group] = ()
    left_out: Mapping[str, int]
    """How many more there were, by the reason why they have no row."""
    cautions: Sequence[str] = ()
    exams: Exams = NO_EXAM
    """The exam before the one that is checked, with the time between the two."""
    eye_exams: Exams | None = None
    timed: bool = False
    """Whether those times are known, and not merely counted to today."""
    patients: np.ndarray | None = None
    """A number for each row's patient, where one may have several rows."""
    counted: str = "examined patients"
    """What a row with a result is."""
    unread: Sequence[str] = ()
    """Questions about columns that may hold a main input."""
    result_columns: Sequence[str] = ()
    """The headers from which a list's outcomes were read."""

    def risks(self, pack: Pack | None = None) -> dict[str, np.ndarray]:
        """Return each row's risks on the day of the exam that is checked, by this model or a recalibration of it."""
        prevalence = (pack := pack or self.pack).risks(self.rows)
        if not (forecaster := forecaster_for(pack)):
            return prevalence
        risks = forecaster.risks(self.rows, prevalence, self.exams, self.eye_exams)
        return {name: risks[name] for name in prevalence}

    def take(self, rows: np.ndarray) -> "Sample":
        """Return some of the rows, in the order given, without their groups."""
        exams = Exams(*(np.broadcast_to(each, len(self.rows)) for each in self.exams)).take(rows)
        eye_exams = self.eye_exams.take(rows) if self.eye_exams else None
        patients = None if self.patients is None else self.patients[rows]
        return replace(
            self, rows=self.rows[rows], y=self.y[rows], groups=(), exams=exams, eye_exams=eye_exams, patients=patients
        )

    @property
    def examined(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.y))


def sample_of(
    roster: Roster,
    y: np.ndarray,
    pack: Pack,
    outcome: str,
    source: str,
    assumed: bool = False,
    progress: Progress = quietly,
    checked_on: np.ndarray | None = None,
    patients: np.ndarray | None = None,
) -> Sample:
    """Leave out, and count, the rows that a worklist would not score. `outcome` is as `checked_outcome` gives it.

    `checked_on` holds the ordinal of the day of each row's result. Without it, that is taken to be today.
    """
    # Vision tests would bring in another model than the one that is checked.
    own = {name: cells for name, cells in roster.inputs.items() if name not in PER_EYE or name in inputs_of(pack)}
    dates = {name: days for name, days in roster.dates.items() if name in own}
    ranking = rank(as_of_last_value(replace(roster, inputs=own, dates=dates)), pack, Settings(), progress)
    roster = ranking.roster
    kept = ~np.isnan((ranking.risks | ranking.eye_risks)[outcome]) & (ranking.statuses != Status.DUPLICATE)
    sex, age = roster.numbers(["sex", "age"]).T
    unscored = np.where(children(roster), Status.CHILD, Status.TOO_LITTLE_DATA)
    no_cause = np.isin(ranking.statuses, (Status.SCORED, Status.RECENTLY_EXAMINED))
    counts = np.bincount(np.where(no_cause, unscored, ranking.statuses)[~kept])
    cautions = []
    if differing := np.count_nonzero(~np.isnan(y) & (y != y[ranking.kept])):
        cautions.append(
            f"The result in {differing:,} of the duplicate rows differs from the one used. Give each patient one row, "
            "with the worse eye's result."
        )
    if (known := np.nansum(y[ranking.statuses == Status.KNOWN_RETINOPATHY])) > max(np.nansum(y[kept]), FEWEST_CASES):
        cautions.append(
            f"Most cases, {known:,.0f}, are left out as known retinopathy. If a column holds what this exam found, and "
            "not what was known before it, ignore that column."
        )
    exams = read_exams(columns_of(roster), roster.today.toordinal() if checked_on is None else checked_on)
    if checked_on is None and forecaster_for(pack) and (earlier := np.count_nonzero(exams.years[kept])):
        cautions.append(
            f"For {counted(int(earlier), 'patient')} with an earlier graded exam, the time since it is counted to "
            "today. If these results are older, their risks read too high."
        )
    eye = eye_of(outcome)
    return Sample(
        pack=pack,
        outcome=in_pack(outcome),
        eye=eye,
        assumed=assumed,
        source=source,
        rows=rows_for(pack, roster, eye or "right")[kept],
        y=y[kept],
        groups=patient_groups(sex[kept], age[kept], compress(roster.texts("ethnicity"), kept)),
        left_out={Status(status).text: int(count) for status, count in enumerate(counts) if count},
        cautions=cautions,
        exams=exams.take(kept),
        eye_exams=read_eye_exams(columns_of(roster), exams)[eye].take(kept) if eye else None,
        timed=checked_on is not None,
        patients=None if patients is None else patients[kept],
    )


def roster_of_visits(patients: Sequence[Checked]) -> Roster:
    """Return a roster with a nameless row for each, whatever their days."""
    names = {name for given in patients for name in given.entries}
    inputs = {name: Coded.of(given.entries.get(name) for given in patients).map(Cell) for name in names}
    nameless = [""] * len(patients)
    return Roster(nameless, nameless, nameless, nameless, np.zeros(len(patients), int), inputs, date.today())


def checked_outcome(pack: Pack, name: str | None) -> str:
    """Return one of the model's results, such as `any_dr` or `right_dr`. With none named, its first and widest."""
    names = result_names(pack)
    if name and name not in names:
        needs_vision = eye_of(name) and not eye_of(names[-1])
        per_eye = " Outcomes of one eye need the model “vision”." if needs_vision else ""
        raise RefusedError(f"Model “{pack.id}” has no outcome “{name}”. It has {', '.join(names)}.{per_eye}")
    return name or names[0]


def label_of(pack: Pack, name: str) -> str:
    return pack.outcomes[in_pack(name)].label + (f" in the {eye} eye" if (eye := eye_of(name)) else "")


def in_pack(name: str) -> str:
    """Return the model's own name for a result, which is the same for both eyes."""
    return name.replace(f"{eye}_", EITHER, 1) if (eye := eye_of(name)) else name
