"""A ranking in words, the same in the window and in a file."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from retinatriage.care.answers import cautions
from retinatriage.care.outlook import exam_in_words
from retinatriage.care.record_text import set_aside_in_words
from retinatriage.exchange.lists.coded import Coded, once_for_each_kind
from retinatriage.inputs.catalogue import CATALOGUE, GRADES
from retinatriage.inputs.cells import Cell
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.kinds import Entry
from retinatriage.models.course.outcomes import EXAM
from retinatriage.models.estimate import NO_VALUE, bar_label
from retinatriage.programme.ranking import Ranking, Status
from retinatriage.programme.reasons import LAST_EXAM

DIGITS = 6
SHARED_ID = "Another row has this ID with another name, birth date, sex or age. Both are kept: check the IDs."


class Lines:
    def __init__(self, ranking: Ranking) -> None:
        roster = ranking.roster
        self._ranking, self._roster = ranking, roster
        self._ids, self._names, self._phones = (
            np.array(each, object) for each in (roster.ids, roster.names, roster.phones)
        )
        for row in np.flatnonzero(self._ids == "").tolist():
            self._ids[row] = f"row {roster.lines[row]}"
        self._levels = ranking.actions.map(lambda action: action.level)
        self._actions = ranking.actions.map(lambda action: action.text)
        self._due_dates = ranking.actions.map(lambda action: str(action.next_exam or ""))
        self._exam_dates = roster.cells("last_exam_date").map(lambda cell: cell.entry.typed if cell.entry else "")
        self._worded: dict[int, dict[int, str]] = {}

    def columns(self, rows: np.ndarray) -> dict[str, Sequence[Any]]:
        """Return these rows' values by header, with `None` for a blank number."""
        ranking = self._ranking
        own = f"{ranking.pack.id} {ranking.pack.version}"
        models = own, f"{ranking.with_sight.id} {ranking.with_sight.version} with {own}"
        statuses = [status.text for status in Status]
        return {
            "row": [line or None for line in self._roster.lines[rows].tolist()],
            "patient_id": self._ids[rows].tolist(),
            "rank": [place or None for place in ranking.ranks[rows].tolist()],
            **{
                name: _with_blanks(risks[rows].round(DIGITS))
                for name, risks in (ranking.risks | ranking.eye_risks | ranking.forecasts).items()
            },
            "status": [statuses[status] for status in ranking.statuses[rows].tolist()],
            "reasons": self._reasons(rows),
            "urgency": self._levels.take(rows),
            "action": self._actions.take(rows),
            "last_exam_date": self._exam_dates.take(rows),
            "name": self._names[rows].tolist(),
            "phone": self._phones[rows].tolist(),
            "problems": self._problems(rows),
            "model": [models[tested] for tested in ranking.tested[rows].tolist()],
            "due_date": self._due_dates.take(rows),
            "cautions": self._cautions(rows),
        }

    def _reasons(self, rows: np.ndarray) -> list[str]:
        ranking = self._ranking
        main = ranking.reasons[rows]
        phrases = np.full(main.size, "", object)
        for signed in set(main[main != 0].tolist()):
            places = np.flatnonzero(main == signed)
            phrases[places] = self._phrases(signed, rows[places // main.shape[1]])
        reasons = ["; ".join(three).rstrip("; ") for three in phrases.reshape(main.shape).tolist()]
        for place in np.flatnonzero((main[:, 0] == 0) | ranking.by_rule[rows] | (ranking.kept[rows] != rows)).tolist():
            row = rows[place]
            if ranking.kept[row] != row:
                reasons[place] = f"The same patient as row {self._roster.lines[ranking.kept[row]]}, which is used."
            elif not ranking.by_rule[row]:
                reasons[place] = ranking.no_score[row]
            else:
                is_known = ranking.statuses.item(row) == Status.KNOWN_RETINOPATHY
                unscored = "" if is_known else ranking.no_score[row]
                reasons[place] = " ".join(filter(None, (unscored, *ranking.actions[row].reasons)))
        return reasons

    def _problems(self, rows: np.ndarray) -> list[str]:
        problems = [SHARED_ID if is_shared else "" for is_shared in self._roster.sharing_ids[rows].tolist()]
        for said, noted in self._notes:
            for place in np.flatnonzero(noted[said.codes[rows]]).tolist():
                problems[place] = f"{problems[place]} {said[rows[place]]}".lstrip()
        return problems

    def _phrases(self, signed: int, rows: np.ndarray) -> list[str]:
        """Word one of the signed numbers that `Reasons.main` gives, once for each value that these rows have."""
        if abs(signed) == LAST_EXAM:
            name, values = EXAM, self._exams
        else:
            name = self._ranking.with_sight.inputs[abs(signed) - 1]
            values = self._roster.cells(name)
        verb, worded = "raises" if signed > 0 else "lowers", self._worded.setdefault(signed, {})
        codes = values.codes[rows].tolist()
        for code in set(codes) - worded.keys():
            entry = values.values[code].entry
            worded[code] = f"{bar_label(name)} ({entry.shown if entry else NO_VALUE}) {verb}"
        return list(map(worded.__getitem__, codes))

    def _cautions(self, rows: np.ndarray) -> list[str]:
        """Say what the form says of a score that is less certain."""
        scored = ~np.isnan([risks[rows] for risks in self._ranking.risks.values()]).all(axis=0)
        found = [""] * len(rows)
        for said, noted in self._cautions_by_input:
            for place in np.flatnonzero(scored & noted[said.codes[rows]]).tolist():
                found[place] = f"{found[place]} {said[rows[place]]}".lstrip()
        return found

    @cached_property
    def _cautions_by_input(self) -> list[tuple[Coded[str], np.ndarray]]:
        pack, roster = self._ranking.pack, self._roster
        ranges, found = pack.card.ranges, []
        for name in dict.fromkeys((*ranges, *(caution.input for caution in pack.card.cautions))):
            cells, (low, high) = roster.cells(name), ranges.get(name, (0, -1))
            texts = [""] * len(cells.values)
            for place, (entry, *_) in enumerate(cells.values):
                if entry and (isinstance(entry.value, str) or not low <= entry.value <= high):
                    texts[place] = " ".join(cautions(Checked({name: entry}, {}, roster.today), pack))
            found.append(Coded(cells.codes, texts))
        for name in pack.informative_blanks:
            blank = f"{CATALOGUE[name].label} is blank, which this model takes as not measured."
            found.append(
                Coded(roster.cells(name).codes, ["" if any(cell) else blank for cell in roster.cells(name).values])
            )
        return [(said, np.array(list(map(bool, said.values)))) for said in found if any(said.values)]

    @cached_property
    def _exams(self) -> Coded[Cell]:
        findings, days = self._ranking.exams.findings, self._ranking.exams.days.astype(int)
        clear = self._roster.numbers(["last_exam_grade"])[:, 0] == GRADES.index("none")
        kinds = (findings, days, clear)
        exams = once_for_each_kind(kinds, lambda row: exam_in_words(*(each.item(row) for each in kinds)))
        words = Coded.of(exams.values)
        return Coded(words.codes[exams.codes], [Cell(Entry(text, text)) for text in words.values])

    @cached_property
    def _notes(self) -> list[tuple[Coded[str], np.ndarray]]:
        """For each input that has any, what is said of its cells, and of which of them."""
        notes = []
        for name, cells in self._roster.inputs.items():
            if any(noted := [bool(cell.problem or cell.remark) for cell in cells.values]):
                notes.append((cells.map(partial(_note, name)), np.array(noted)))
        return notes


def _with_blanks(numbers: np.ndarray) -> list[float | None]:
    boxed = numbers.astype(object)
    boxed[np.isnan(numbers)] = None
    return list(boxed.tolist())


def _note(name: str, cell: Cell) -> str:
    label = CATALOGUE[name].label
    return set_aside_in_words(name, cell.problem) if cell.problem else cell.remark and f"{label}: {cell.remark}"
