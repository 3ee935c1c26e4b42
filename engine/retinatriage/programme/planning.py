"""Many patients' plans at once, as they are stored. Each answer is the one that `care.plan.plan` gives."""

from collections.abc import Mapping, Sequence
from datetime import date
from hashlib import sha256
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from retinatriage import __version__
from retinatriage.care.observations import observations
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart
from retinatriage.care.rulebook import rulebook
from retinatriage.care.state import PatientState
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.course.outcomes import REFERABLE
from retinatriage.models.library import load_model
from retinatriage.programme import carrying, pathway
from retinatriage.programme.carrying import Carried, Verdict
from retinatriage.programme.contacts import TO_CALL
from retinatriage.programme.lines import Lines
from retinatriage.programme.ranking import rank
from retinatriage.programme.rosters import roster_of
from retinatriage.programme.stages import standing
from retinatriage.programme.visits import Past
from retinatriage.records.plans import StoredPlan
from retinatriage.settings import Settings

UNRANKED = 2**20
"""Added to the band of those who are not invited."""
_NOT_STORED = ("patient_id", "rank", "name", "phone", "status", "urgency", "due_date")
_OF_THE_RECORD = ("row", "problems")
"""The columns that a record has more to say of than its state."""


class _StoredLine(msgspec.Struct):
    past: Past | None = msgspec.field(default=None, name=pathway.PAST_KEY)


class _CarriedLine(msgspec.Struct):
    carried: Carried | None = msgspec.field(default=None, name=carrying.KEY)
    marks: list[pathway.Mark] = msgspec.field(default_factory=list, name=pathway.KEY)


_RAW_LINE = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Planner:
    def __init__(self, settings: Settings, today: date) -> None:
        self._settings, self._today, self._pack = settings, today, load_model(settings.model)
        pack = self._pack
        # A pack may be replaced by another of the same ID and version.
        models = pack.id, pack.version, pack.inputs, pack.golden, sorted(CATALOGUE.own.items())
        facts = models, settings.guideline, settings.threshold, rulebook().revised, __version__
        self.basis = sha256(repr(facts).encode()).hexdigest()[:16]
        """Names all that a plan depends on, beside the record and the day."""

    def work_out(self, charts: Mapping[int, Chart], last_lines: Mapping[int, str]) -> list[StoredPlan]:
        """Work plans out from the patients' records."""
        today, records = self._today, list(charts.values())
        observed = [observations(chart, today) for chart in records]
        states = [patient_state(chart, today, observed=own) for chart, own in zip(records, observed, strict=True)]
        ranked = _Ranked(states, self._settings)
        actions = ranked.ranking.actions.take()
        standings = list(map(standing, records, states, actions))
        pasts = [_past_in(last_lines.get(number, "{}")) for number in charts]
        ways = pathway.pathways(records, observed, states, standings, pasts, ranked.ranking, self._settings, self.basis)
        plans = []
        for row, (number, chart) in enumerate(charts.items()):
            state, stands, way, unread = states[row], standings[row], ways[row], _unread(chart)
            line = ranked.lines[row] | _of_the_programme(chart)
            line["prompt"], line[pathway.KEY], line[pathway.PAST_KEY] = stands.prompt, way.marks, way.past
            if state.own_date or state.long_standing:
                line["reasons"] = " ".join(actions[row].reasons)
            line["problems"] = " ".join(filter(None, (line["problems"], *unread)))
            line[carrying.KEY] = carrying.to_carry(
                chart, observed[row], state, way.events, way.interval, ranked.verdicts[row], self.basis
            )
            by_stage = (not stands.returned) + UNRANKED * (stands.stage == "excluded" and not stands.queue)
            has_problems = bool(state.set_aside or unread)
            plans.append(ranked.plan(row, number, by_stage, stands.stage, stands.queue, has_problems, line))
        # A fact and its source refer to each other, and the window collects no old cycles while a job runs.
        for each in chain(*observed):
            each.facts.clear()
        return plans

    def carry_on(self, last_plans: Sequence[StoredPlan]) -> list[StoredPlan]:
        """Return today's plans for those of these patients whose unchanged records need not be read again."""
        kept, states = [], []
        for last in last_plans:
            carried, marks = _carried_in(last.line)
            if carried and carried.basis == self.basis and (state := carried.state_on(self._today)):
                kept.append((last, carried, marks))
                states.append(state)
        if not states:
            return []
        ranked, plans = _Ranked(states, self._settings), []
        for row, (last, carried, marks) in enumerate(kept):
            if ranked.verdicts[row] != carried.verdict:
                continue
            earlier = _RAW_LINE.decode(last.line)
            line = earlier | ranked.lines[row] | {header: earlier[header] for header in _OF_THE_RECORD}
            line[pathway.KEY] = pathway.extended(marks, carried.day, self._today)
            carried.day = self._today
            line[carrying.KEY] = carried
            by_stage = last.band % 2 + UNRANKED * (last.band >= UNRANKED)
            plans.append(ranked.plan(row, last.patient, by_stage, last.stage, last.queue, last.has_problems, line))
        return plans


class _Ranked:
    """Some states' risks and actions, row by row."""

    def __init__(self, states: Sequence[PatientState], settings: Settings) -> None:
        today = states[0].today
        self.ranking = ranking = rank(roster_of(states, today), load_model(settings.model), settings)
        self._columns = Lines(ranking).columns(np.arange(len(states)))
        stored = {header: values for header, values in self._columns.items() if header not in _NOT_STORED}
        self.lines = [dict(zip(stored, row, strict=True)) for row in zip(*stored.values(), strict=True)]
        with_risks = zip(ranking.actions.take(), ranking.high_risk_from.tolist(), strict=True)
        self.verdicts = [Verdict.of(action, high_risk_from, today) for action, high_risk_from in with_risks]
        self._bands, self._priorities = (key.tolist() for key in ranking.sort_keys)
        self._risks = self._columns[next(iter(ranking.risks))]
        self._referable = self._columns.get(REFERABLE) or [None] * len(states)

    def plan(
        self, row: int, patient: int, by_stage: int, stage: str, queue: str, has_problems: bool, line: Mapping[str, Any]
    ) -> StoredPlan:
        """`by_stage` is what the patient's standing adds to their band."""
        return StoredPlan(
            patient=patient,
            band=2 * self._bands[row] + by_stage,
            priority=self._priorities[row],
            level=self._columns["urgency"][row],
            stage=stage,
            queue=queue,
            status=self._columns["status"][row],
            due=self._columns["due_date"][row],
            risk=self._risks[row],
            referable=self._referable[row],
            has_problems=has_problems,
            line=msgspec.json.encode(line).decode(),
        )


def _past_in(line: str) -> Past | None:
    try:
        return msgspec.json.decode(line, type=_StoredLine).past
    except msgspec.DecodeError:  # Another version may have stored it.
        return None


def _carried_in(line: str) -> tuple[Carried | None, list[pathway.Mark]]:
    try:
        stored = msgspec.json.decode(line, type=_CarriedLine)
    except msgspec.DecodeError:  # Another version may have stored it.
        return None, []
    return stored.carried, stored.marks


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
