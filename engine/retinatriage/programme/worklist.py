"""The worklist: every patient of the register, in the order of their plans."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Patient
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.exchange.lists.writing import check_destination, write_columns
from retinatriage.models.library import load_model
from retinatriage.programme.lines import Lines
from retinatriage.programme.planning import UNRANKED, Planner
from retinatriage.programme.ranking import rank
from retinatriage.programme.rosters import roster_of
from retinatriage.records import audit
from retinatriage.records.errors import DamagedError, DiskError
from retinatriage.records.history import History
from retinatriage.records.plans import Listed, View
from retinatriage.settings import Settings

PLANS_AT_ONCE = 2000
PLANS_IN_A_PASS = 5000
"""At once where nothing else is waiting for a turn. Each batch costs as much as 200 more patients."""
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Worklist:
    """It reads and writes the history, so it is used on the history's thread."""

    history: History
    settings: Settings
    today: date

    def renew(self, most: int = PLANS_AT_ONCE, changed_only: bool = False) -> int:
        """Work out some of the plans that are out of date, and return about how many are left."""
        planner = Planner(self.settings, self.today)
        return self.history.plans.renew(f"{self.today} {planner.basis}", planner, most, changed_only)

    def renew_all(self, progress: Progress = quietly) -> None:
        most = left = self.renew(PLANS_IN_A_PASS)
        while left:
            progress("Ranking", 1 - left / max(most, left))
            left = self.renew(PLANS_IN_A_PASS)

    def write(self, path: Path, view: View, progress: Progress = quietly) -> int:
        """Write a view to a CSV or XLSX file, and count its rows."""
        check_destination(path)
        afresh = None
        try:
            self.renew_all(progress)
        except (DiskError, DamagedError):
            afresh = Planner(self.settings, self.today)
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
        "rank": None if plan.band >= UNRANKED else place,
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
