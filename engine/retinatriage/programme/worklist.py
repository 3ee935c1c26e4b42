"""The worklist: every patient of the register, in the order of their plans."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from retinatriage import __version__
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Patient
from retinatriage.care.rulebook import rulebook
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.writing import check_destination, write_columns
from retinatriage.models.course.outcomes import REFERABLE
from retinatriage.models.library import load_model
from retinatriage.programme import pathway
from retinatriage.programme.contacts import TO_CALL
from retinatriage.programme.lines import Lines
from retinatriage.programme.ranking import rank
from retinatriage.programme.rosters import roster_of
from retinatriage.programme.stages import standing
from retinatriage.programme.visits import Past
from retinatriage.records import audit
from retinatriage.records.errors import DamagedError, DiskError
from retinatriage.records.history import History
from retinatriage.records.plans import Listed, StoredPlan, View
from retinatriage.settings import Settings

PLANS_AT_ONCE = 2000
ROWS_AT_ONCE = 4096
_UNRANKED = 2**20
"""Added to the band of those who are not invited."""
_NOT_STORED = ("patient_id", "rank", "name", "phone", "status", "urgency", "due_date")


@dataclass(frozen=True)
class Worklist:
    """It reads and writes the history, so it is used on the history's thread."""

    history: History
    settings: Settings
    today: date

    def renew(self, most: int = PLANS_AT_ONCE, changed_only: bool = False) -> int:
        """Work out some of the plans that are out of date, and return about how many are left."""
        return self.history.plans.renew(f"{self.today} {self._basis()}", self.work_out, most, changed_only)

    def _basis(self) -> str:
        """Name all that a plan depends on, beside the record and the day."""
        pack, settings = load_model(self.settings.model), self.settings
        return repr((pack.id, pack.version, settings.guideline, settings.threshold, rulebook().revised, __version__))

    def renew_all(self, progress: Progress = quietly) -> None:
        most = left = self.renew()
        while left:
            progress("Ranking", 1 - left / max(most, left))
            left = self.renew()

    def work_out(self, charts: Mapping[int, Chart], last_lines: Mapping[int, str]) -> list[StoredPlan]:
        """Plan for many patients at once. Each answer is the one that `care.plan.plan` gives."""
        states = [patient_state(chart, self.today) for chart in charts.values()]
        ranking = rank(roster_of(states, self.today), load_model(self.settings.model), self.settings)
        columns = Lines(ranking).columns(np.arange(len(states)))
        stored = {header: values for header, values in columns.items() if header not in _NOT_STORED}
        first = columns[next(iter(ranking.risks))]
        bands, priorities = (key.tolist() for key in ranking.sort_keys)
        standings = [standing(chart, states[row], ranking.actions[row]) for row, chart in enumerate(charts.values())]
        pasts = [_past_in(last_lines.get(number, "{}")) for number in charts]
        ways = pathway.pathways(list(charts.values()), states, standings, pasts, ranking, self.settings, self._basis())
        plans = []
        for row, ((number, chart), state) in enumerate(zip(charts.items(), states, strict=True)):
            action, stands = ranking.actions[row], standings[row]
            line = {header: values[row] for header, values in stored.items()} | _of_the_programme(chart)
            line["prompt"] = stands.prompt
            line[pathway.KEY], line[pathway.PAST_KEY] = ways[row]
            if state.own_date or state.long_standing:
                line["reasons"] = " ".join(action.reasons)
            line["problems"] = " ".join(filter(None, (line["problems"], *_unread(chart))))
            band = (
                2 * bands[row] + (not stands.returned) + _UNRANKED * (stands.stage == "excluded" and not stands.queue)
            )
            plans.append(
                StoredPlan(
                    patient=number,
                    band=band,
                    priority=priorities[row],
                    level=action.level,
                    stage=stands.stage,
                    queue=stands.queue,
                    status=columns["status"][row],
                    due=str(action.next_exam or ""),
                    risk=first[row],
                    referable=columns[REFERABLE][row] if REFERABLE in columns else None,
                    has_problems=bool(state.set_aside or _unread(chart)),
                    line=msgspec.json.encode(line).decode(),
                )
            )
        return plans

    def write(self, path: Path, view: View, progress: Progress = quietly) -> int:
        """Write a view to a CSV or XLSX file, and count its rows."""
        check_destination(path)
        afresh = None
        try:
            self.renew_all(progress)
        except (DiskError, DamagedError):
            afresh = self.work_out
        everyone = sum(total.patients for total in self.history.plans.totals())
        check_destination(path, everyone if view == View() else 0)
        audit.note_access(self.history.store, "exported", detail="worklist")
        headers = self._headers()
        own = {f"{each} (list)" if each in headers else each: each for each in self.history.register.headers()}
        written = 0

        def parts() -> Iterator[dict[str, list[Any]]]:
            nonlocal written
            for page in self.history.plans.pages(view, ROWS_AT_ONCE, afresh):
                progress("Writing", written / max(everyone, 1))
                lines = [line_of(listed, place) for place, listed in enumerate(page, written + 1)]
                written += len(page)
                columns = {header: [line.get(header) for line in lines] for header in headers}
                yield columns | {header: [each.details.get(own[header], "") for each in page] for header in own}

        write_columns(path, [*headers, *own], parts())
        return written

    def _headers(self) -> list[str]:
        """Return the columns of `score`, with each eye's risks if anybody has them, and then the programme's."""
        tests = self.history.plans.has_column("right_dr")
        state = patient_state(Chart(Patient("")), self.today)
        roster = roster_of([state], self.today, also=("right_acuity",) if tests else ())
        columns = Lines(rank(roster, load_model(self.settings.model), self.settings)).columns(np.arange(1))
        return [*columns, "stage", "queue", "prompt", "call_status", "call_date", "note", "birth_date", "missing_since"]


def line_of(listed: Listed, place: int | None = None) -> dict[str, Any]:
    """Return a patient's columns by header. `place` is their rank, which those who are not invited lack."""
    plan, line = listed.plan, msgspec.json.decode(listed.plan.line)
    return {
        **listed.details,
        **line,
        "patient_id": listed.listed_id,
        "rank": None if plan.band >= _UNRANKED else place,
        "name": listed.name,
        "phone": listed.phone,
        "birth_date": listed.birth_date,
        "status": plan.status,
        "urgency": plan.level,
        "due_date": plan.due,
        "stage": plan.stage,
        "queue": plan.queue,
        "missing_since": listed.missing_since,
        "problems": " ".join(
            filter(None, (*(f"Check the identity: {text}" for text in listed.checks), line["problems"]))
        ),
    }


class _StoredLine(msgspec.Struct):
    past: Past | None = msgspec.field(default=None, name=pathway.PAST_KEY)


def _past_in(line: str) -> Past | None:
    try:
        return msgspec.json.decode(line, type=_StoredLine).past
    except msgspec.DecodeError:  # Another version may have stored it.
        return None


def _of_the_programme(chart: Chart) -> dict[str, Any]:
    contacts = [record.content for record in chart.contacts]
    last = next((each for each in reversed(contacts) if each.outcome), None)
    return {
        "row": (chart.imports[-1].content.line or None) if chart.imports else None,
        "call_status": last.outcome if last else TO_CALL,
        "call_date": str(last.date) if last else "",
        "note": " / ".join(dict.fromkeys(each.note for each in contacts if each.note)),
    }


def _unread(chart: Chart) -> Sequence[str]:
    """Return what the patient's latest lab file held that could not be read."""
    files = (record.content for record in reversed(chart.imports) if record.content.kind == "lab file")
    return next((row.problems for row in files), ())
