"""A clinic's patients, one row each, ready to be checked against one model's outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from retinatriage.care.answers import YOUNGEST_AGE
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.ranking import Status, rank
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import GRADES, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.vision import PER_EYE
from retinatriage.models.eyes import EITHER
from retinatriage.models.pack import Pack
from retinatriage.settings import Settings
from retinatriage.validation.groups import Group, patient_groups

CASE_GRADES = {"any_dr": GRADES_WITH_RETINOPATHY, "referable_dr": GRADES_WITH_RETINOPATHY[1:]}
"""The outcomes that a grade settles, and the grades that make a case."""
UNGRADABLE = GRADES[-1]
WITHIN_DAYS = 180
"""By default, the longest time from an assessment to the exam that checks it."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Everyone whom the app would score, examined or not."""

    pack: Pack
    outcome: str
    assumed: bool = False
    """Whether nothing but the default says that `outcome` is what was recorded."""
    source: str
    """A sentence that says where the outcomes come from."""
    rows: np.ndarray
    """As `pack` takes them."""
    found: np.ndarray
    """1 for a case, 0 for a non-case, and NaN where there is no result."""
    groups: Sequence[Group] = ()
    left_out: Mapping[str, int]
    """How many more there were, by the reason why they have no row."""
    cautions: Sequence[str] = ()

    @property
    def examined(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.found))


def sample_of(
    roster: Roster,
    found: np.ndarray,
    pack: Pack,
    outcome: str,
    source: str,
    assumed: bool = False,
    progress: Progress = quietly,
) -> Sample:
    """Leaves out, and counts, the rows that a worklist would not score."""
    if outcome.startswith(EITHER):
        raise RefusedError(f"“{outcome}” is about one eye. Only an outcome of the whole patient can be validated.")
    # Tests of sight would bring in another model than the one that is checked.
    own = {name: cells for name, cells in roster.inputs.items() if name not in PER_EYE or name in pack.inputs}
    ranking = rank(replace(roster, inputs=own), pack, Settings(), progress)
    kept = ~np.isnan(ranking.risks[outcome]) & (ranking.statuses != Status.DUPLICATE)
    sex, age = roster.numbers(["sex", "age"]).T
    unscored = np.where(age < YOUNGEST_AGE, Status.CHILD, Status.TOO_LITTLE_DATA)
    counts = np.bincount(np.where(ranking.statuses == Status.RECENTLY_EXAMINED, unscored, ranking.statuses)[~kept])
    cautions = []
    if differing := np.count_nonzero(~np.isnan(found) & (found != found[ranking.kept])):
        cautions.append(
            f"The result in {differing:,} of the duplicate rows differs from the one used. Give each patient one row, "
            "with the worse eye's result."
        )
    if (known := np.nansum(found[ranking.statuses == Status.KNOWN_RETINOPATHY])) > np.nansum(found[kept]):
        cautions.append(
            f"Most cases, {known:,.0f}, are left out as known retinopathy. If a column holds what this exam found, and "
            "not what was known before it, ignore that column."
        )
    return Sample(
        pack=pack,
        outcome=outcome,
        assumed=assumed,
        source=source,
        rows=roster.numbers(pack.inputs)[kept],
        found=found[kept],
        groups=patient_groups(sex[kept], age[kept], compress(roster.texts("ethnicity"), kept)),
        left_out={Status(status).text: int(count) for status, count in enumerate(counts) if count},
        cautions=cautions,
    )


def checked_outcome(pack: Pack, outcome: str | None) -> str:
    """With none named, the model's first and widest."""
    if outcome and outcome not in pack.outcomes:
        raise RefusedError(f"Model “{pack.id}” has no outcome “{outcome}”. Use {' or '.join(pack.outcomes)}.")
    return outcome or next(iter(pack.outcomes))


def by_grade(outcome: str, grade: str) -> float:
    return np.nan if grade == UNGRADABLE else float(grade in CASE_GRADES[outcome])
