"""Whom to call first: by the guideline's urgency, then by the risk of referable disease today."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from retinatriage.care.answers import named_threshold, needed_by, reason_for_no_score, shown, threshold_of
from retinatriage.care.assessment import assess_checked
from retinatriage.care.outlook import has_referable_disease
from retinatriage.care.panel import with_vision
from retinatriage.care.result import REFERRALS, Action
from retinatriage.care.rules import LEVELS, asking_for_care
from retinatriage.care.state import PatientState
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.children import children
from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.exchange.lists.columns import has_problem
from retinatriage.exchange.lists.people import folded
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.roster import Roster
from retinatriage.inputs.catalogue import CATALOGUE, SYMPTOMS
from retinatriage.models.course.exams import Exams, LastExam, read_exams
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.outcomes import FORECASTS, REFERABLE
from retinatriage.models.eyes import for_the_person, is_for_one_eye
from retinatriage.models.pack import Pack
from retinatriage.programme.actions import decide_all
from retinatriage.programme.scoring import Scores, columns_of, known_inputs, score_eyes, score_into
from retinatriage.settings import Settings

UNSCORED_AHEAD_OF = 0.9
"""A patient with no score is put ahead of this share of the model's population, since no score is not a low score."""
PRESSING = 0.9
"""The least priority of a row with a question, and of an exam that is due in pregnancy."""
TOO_FEW_INPUTS = "No score yet: the model cannot predict from these values alone."


class Status(IntEnum):
    SCORED = 0
    TOO_LITTLE_DATA = 1
    CHILD = 2
    KNOWN_RETINOPATHY = 3
    RECENTLY_EXAMINED = 4
    DECEASED = 5
    DUPLICATE = 6

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


class _Kind(NamedTuple):
    status: Status
    no_score: str
    outcomes: set[str]


@dataclass(frozen=True)
class Ranking:
    """Arrays run over the roster's rows."""

    roster: Roster
    pack: Pack
    order: np.ndarray
    """The rows, the first to call first."""
    ranks: np.ndarray
    """From 1. Duplicates and the deceased have 0, and come last."""
    statuses: np.ndarray
    levels: np.ndarray
    """Places in `LEVELS`."""
    actions: Coded[Action]
    """A scored row of a file that is overdue has no reasons here, since its line gives those of its risk."""
    risks: dict[str, np.ndarray]
    """The patient's present risks, with NaN where there is no score."""
    forecasts: dict[str, np.ndarray]
    """Empty for a pack that the course model does not apply to."""
    high_risk_from: np.ndarray
    """As in `Scores`."""
    sort_keys: tuple[np.ndarray, np.ndarray]
    """The urgency, and the place within it. The lowest come first, and neither depends on any other row."""
    exams: Exams
    eye_risks: dict[str, np.ndarray]
    """By result name, if the list has vision tests or the model answers for each eye."""
    reasons: np.ndarray
    """As `Reasons.main` gives them."""
    no_score: Coded[str]
    by_rule: np.ndarray
    """Whose action matters more than their risk: a referral, known retinopathy, a pregnancy, or a question."""
    kept: np.ndarray
    """The row that stands for this patient: its own, unless it is a duplicate."""
    with_sight: Pack
    """`pack`, with the vision tests after its own inputs if the list has any."""
    tested: np.ndarray
    """Who was scored by `with_sight`."""

    @property
    def deciding(self) -> str:
        """The outcome whose risk gives the order."""
        return deciding_outcome(self.pack)

    def counts(self) -> dict[str, int]:
        """Count the rows by status. Mild retinopathy is known, and yet has a score for referable disease."""
        mild = (self.statuses == Status.KNOWN_RETINOPATHY) & ~np.isnan(self.risks[self.deciding])
        counts = {status.text: int(np.sum((self.statuses == status) & ~mild)) for status in Status}
        counts = {Status.SCORED.text: 0, "scored with mild retinopathy": int(mild.sum())} | counts
        return {words: count for words, count in counts.items() if count}


def deciding_outcome(pack: Pack) -> str:
    return REFERABLE if forecaster_for(pack) else next(iter(for_the_person(pack).outcomes))


def needed_inputs(pack: Pack) -> set[str]:
    """All that can change a row's risk or status, or make it more pressing. The rest can only defer an exam."""
    return {*pack.inputs, "age", "deceased", *asking_for_care()}


def check_scorable(roster: Roster, pack: Pack) -> None:
    """Refuse a list in which nobody could be scored, whatever its values: its headers were not understood."""
    if roster.inputs.keys().isdisjoint(needed := pack.needs_one_of or pack.inputs):
        raise RefusedError(
            f"No column gives {' or '.join(CATALOGUE[name].in_sentence for name in needed)}, so nobody can be scored. "
            f'Check that the list has a row of headers, or name the column: --column "HEADER={needed[0]}".'
        )


def rank(roster: Roster, pack: Pack, settings: Settings, progress: Progress = quietly, explain: bool = True) -> Ranking:
    """Score and order a roster. Unless it is to `explain`, it gives no reasons."""
    if is_for_one_eye(pack):
        raise RefusedError(f"Model “{pack.id}” is for one patient at a time, and takes no list. Choose another.")
    roster = folded(roster, progress)
    with_eyes = with_vision(pack, settings, roster.inputs)
    labs, with_sight = for_the_person(pack), for_the_person(with_eyes)
    tested = ~np.isnan(roster.numbers(with_sight.inputs[len(pack.inputs) :])).all(axis=1)
    exams = read_exams(columns_of(roster), roster.today.toordinal())
    exams.findings[[row for row, given in roster.recalled.items() if has_referable_disease(given)]] = LastExam.WORSE
    kinds = _kinds(roster, labs, with_sight, tested, exams, settings)
    statuses = kinds.array(lambda kind: kind.status, np.int8)
    scored = kinds.array(lambda kind: bool(kind.outcomes), bool)
    tested &= scored

    scores, threshold = Scores.empty(labs, len(roster)), threshold_of(pack, settings)
    score_into(scores, roster, scored & ~tested, labs, exams, threshold, progress, explain)
    score_into(scores, roster, tested, with_sight, exams, threshold, progress, explain)
    for name, risks in scores.risks.items():
        withheld = np.array([name not in kind.outcomes for kind in kinds.values])[kinds.codes]
        risks[withheld] = np.nan
        if threshold and name == threshold[0]:
            scores.high_risk_from[withheld] = np.inf
    scores.reasons[statuses != Status.SCORED] = 0
    eye_risks = score_eyes(roster, with_eyes, scored if with_eyes is pack else tested, exams, progress)

    questioned = _questioned(roster)
    answered, delivery = roster.numbers(["pregnant", "delivery_date"]).T
    pregnant = (answered == 1) | ((answered != 0) & (delivery >= roster.today.toordinal()))
    terse = (statuses == Status.SCORED) & ~questioned & ~pregnant
    actions = decide_all(roster, settings.guideline, scores.high_risk_from, terse, named_threshold(pack, settings))
    levels = actions.array(lambda action: LEVELS.index(action.level), np.int8)
    examined = ~np.isnan(roster.numbers(["last_exam_date"])[:, 0])
    statuses[(levels == LEVELS.index("routine")) & examined & (statuses <= Status.CHILD)] = Status.RECENTLY_EXAMINED

    risk = scores.risks[deciding_outcome(pack)]
    pressing = questioned | (pregnant & (levels != LEVELS.index("routine")))
    priorities = _priorities(labs, risk, exams, pressing)
    dead = actions.array(lambda action: action.next_exam is None, bool)
    kept = np.arange(len(roster)) if roster.kept is None else roster.kept
    statuses[kept != np.arange(len(roster))] = Status.DUPLICATE
    unranked = (statuses == Status.DUPLICATE) | dead
    bands, places = _sort_keys(roster, levels, priorities)
    order = np.lexsort((places, bands, unranked))
    return Ranking(
        roster=roster,
        pack=pack,
        order=order,
        ranks=np.where(unranked, 0, np.argsort(order) + 1),
        statuses=statuses,
        levels=levels,
        actions=actions,
        risks={name: risks for name, risks in scores.risks.items() if name in labs.outcomes},
        forecasts={name: risks for name, risks in scores.risks.items() if name not in labs.outcomes},
        high_risk_from=scores.high_risk_from,
        sort_keys=(bands, places),
        exams=exams,
        eye_risks=eye_risks,
        reasons=scores.reasons,
        no_score=kinds.map(lambda kind: kind.no_score),
        by_rule=pressing | (levels < len(REFERRALS)) | (statuses == Status.KNOWN_RETINOPATHY),
        kept=kept,
        with_sight=with_sight,
        tested=tested,
    )


def _sort_keys(roster: Roster, levels: np.ndarray, priorities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order by level, sudden symptoms, priority, the worse grade and the older exam, in two whole numbers."""
    sudden, grades, last_exams = np.nan_to_num(
        roster.numbers(["sudden_symptoms", "last_exam_grade", "last_exam_date"])
    ).T
    same_day = (sudden == 1) | has_problem(roster.cells("sudden_symptoms"))
    for row, given in roster.recalled.items():
        same_day[row] = given.is_an_emergency if isinstance(given, PatientState) else same_day[row]
    millionths = np.round((1 - priorities) * 10**6)
    return 2 * levels + ~same_day, (millionths * 10 + 9 - grades) * 10**6 + last_exams


def _kinds(
    roster: Roster, pack: Pack, with_sight: Pack, tested: np.ndarray, exams: Exams, settings: Settings
) -> Coded[_Kind]:
    """Find which risks are shown, and if not the first then why, by assessing one patient of each kind."""

    def ask(row: int) -> _Kind:
        given = replace(roster.checked(row), problems={})
        outcomes = assess_checked(given, pack, settings).outcomes.keys() & {*pack.outcomes, *FORECASTS}
        if next(iter(pack.outcomes)) in outcomes and not given.has_retinopathy:
            return _Kind(Status.SCORED, "", outcomes)
        causes = {
            Status.DECEASED: given.yes("deceased"),
            Status.KNOWN_RETINOPATHY: given.has_retinopathy or has_referable_disease(given),
            Status.CHILD: child[row],
        }
        status = next((status for status in causes if causes[status]), Status.TOO_LITTLE_DATA)
        return _Kind(status, reason_for_no_score(given, pack) or TOO_FEW_INPUTS, outcomes)

    child = children(roster)
    by_band = child & np.isnan(roster.numbers(["age"])[:, 0])
    known = known_inputs(roster, with_sight)
    enough = np.any([known[name] for name in needed_by(pack)], axis=0)
    deceased = roster.numbers(["deceased"])[:, 0] == 1
    skilled = shown(with_sight, known).values() if with_sight.card.skills else ()
    keys = [child, by_band, enough, tested, deceased, exams.mild, exams.findings == LastExam.WORSE, *skilled]
    return once_for_each_kind(keys, ask)


def _questioned(roster: Roster) -> np.ndarray:
    """Mark the rows with an unread cell that may hold a finding. An unread symptom counts as a yes instead."""
    questioned = np.zeros(len(roster), bool)
    for name in asking_for_care().difference(SYMPTOMS) & roster.inputs.keys():
        questioned |= has_problem(roster.inputs[name])
    return questioned


def _priorities(pack: Pack, risks: np.ndarray, exams: Exams, pressing: np.ndarray) -> np.ndarray:
    """Return each row's risk, or a fixed high one where it has none.

    Disease that is known to be worse than mild has 1, and a `pressing` row comes just after.
    """
    unscored = np.quantile(pack.risks(pack.reference)[deciding_outcome(pack)], UNSCORED_AHEAD_OF)
    priorities = np.where(np.isnan(risks), unscored, risks)
    priorities[pressing] = PRESSING + (1 - PRESSING) * priorities[pressing]
    priorities[exams.findings == LastExam.WORSE] = 1
    return priorities
