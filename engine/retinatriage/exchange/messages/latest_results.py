"""From all the results of a test to the one value that counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from math import isclose

from retinatriage.exchange.messages.code_lists import answer_for
from retinatriage.exchange.messages.lab_patient import Draft, Value, label_of, of_day
from retinatriage.exchange.messages.local_codes import CodeBook
from retinatriage.exchange.messages.statements import UNFINISHED, Result, Status, Subject, time_of, when_of
from retinatriage.exchange.messages.versions import standing
from retinatriage.inputs.catalogue import CATALOGUE, PRESSURES, SYMPTOM_DETAILS
from retinatriage.inputs.checking import DAYS_A_YEAR, FOLLOWS_FROM
from retinatriage.inputs.kinds import Day
from retinatriage.inputs.numbers import to_five_figures
from retinatriage.inputs.results import read_result
from retinatriage.inputs.text import UnreadableError

ONE_READING = timedelta(minutes=2)
"""How far apart a device may stamp the two halves of a blood pressure."""

_TRUE_FOR_A_DAY = ("sudden_symptoms", *SYMPTOM_DETAILS)


def take_latest_results(
    draft: Draft,
    person: Subject,
    tests: Mapping[str, list[Result]],
    unmapped: Mapping[str, list[Result]],
    book: CodeBook,
) -> None:
    """Take each input's latest final result. If that is unusable or unmapped, no older one passes for it."""
    times: dict[str, datetime] = {}
    for name, results in tests.items():
        final = [result for result in standing(results, person.cancelled) if draft.is_past(result.when)]
        _note_skipped(draft, name, results, final, person)
        if newer := _newer_unmapped(unmapped.get(name, []), final):
            test = newer.codes[0].text or newer.codes[0].code
            draft.leave_out(name, f"It may be “{test}”, whose code is not mapped yet.", newer.when)
        elif final and (rival := _may_be_newer(results, final, person, draft)):
            lack = "no status" if rival.status is Status.UNSTATED else "no date"
            draft.leave_out(name, f"A result with {lack}, “{rival.value}”, may be the newest.", rival.when)
        elif final:
            times[name] = time_of(final[-1].when)
            _take_latest(draft, name, final, book)
    if all(name in draft.values for name in PRESSURES):
        older, newer_half = sorted(PRESSURES, key=times.__getitem__)
        if times[newer_half] - times[older] > ONE_READING:
            draft.leave_out(older, f"It is not from the same reading as the {CATALOGUE[newer_half].in_sentence}.")


def _newer_unmapped(unmapped: Sequence[Result], final: Sequence[Result]) -> Result | None:
    newest = max(unmapped, key=lambda result: time_of(result.when), default=None)
    return newest if newest and (not final or time_of(newest.when) > time_of(final[-1].when)) else None


def _may_be_newer(results: list[Result], final: list[Result], person: Subject, draft: Draft) -> Result | None:
    """Return a result that would outdate the latest final one, if the file had given its status or its date."""
    latest = final[-1]
    for result in results:
        is_unstated = result.status is Status.UNSTATED and result.value and result.order not in person.cancelled
        if is_unstated and time_of(result.when) > time_of(latest.when) and draft.is_past(result.when):
            return result
    last_known = max(latest.issued, time_of(latest.when))
    return next((each for each in final if latest.when and not each.when and each.issued > last_known), None)


def _take_latest(draft: Draft, name: str, final: list[Result], book: CodeBook) -> None:
    latest = final[-1]
    if latest.when and not final[0].when:
        draft.ask(name, f"{label_of(name)} also has a result with no readable date, which was skipped.")
    values, errors = [], []
    for result in (each for each in final if each.when == latest.when and each.status is latest.status):
        try:
            values.append(_value("urea" if book.input_of(result) == "urea" else name, result, draft.today))
        except UnreadableError as error:
            errors.append(str(error))
    if not values:
        draft.leave_out(name, errors[-1], latest.when)
    elif name not in _TRUE_FOR_A_DAY or values[-1].date == draft.today:
        draft.values[name] = values[-1]
        if others := [other.typed for other in values if not _alike(other.value, values[-1].value)]:
            draft.problems.append(f"{label_of(name)}{of_day(latest.when)} is also given as {others[-1]}.")
            draft.values[name] = replace(values[-1], disputed=True)


def _note_skipped(draft: Draft, name: str, results: list[Result], final: list[Result], person: Subject) -> None:
    """Say why the newest result is not the one that counts."""
    newest = max(results, key=lambda result: time_of(result.when))
    if final and time_of(newest.when) <= time_of(final[-1].when):
        return
    if newest.order in person.cancelled or newest.status is Status.WITHDRAWN:
        why = Status.WITHDRAWN.value
    elif newest.status in UNFINISHED:
        why = newest.status.value
    elif not newest.value:
        why = "has no value"
    elif not draft.is_past(newest.when):
        why = "is dated in the future"
    elif final and final[-1].status is Status.CORRECTED:
        return
    else:
        why = "was later withdrawn"
    draft.problems.append(f"{label_of(name)}{of_day(newest.when)} {why}, and was skipped.")


def _value(name: str, result: Result, today: date) -> Value:
    day, text = result.when and result.when.day, answer_for(result.answers) or result.value
    if isinstance(CATALOGUE.get(name), Day) and (stated := when_of(text[:10] if "-" in text else text[:8])):
        text = text if stated.vague_days else str(stated.day)
    entry, limit = read_result(name, text, result.units, today)
    if name in FOLLOWS_FROM and day:
        years = float(entry.value) + max((today - day).days, 0) / DAYS_A_YEAR
        entry, _ = read_result(name, to_five_figures(years), (), today)
    remarks = ("Corrected" if result.status is Status.CORRECTED else "", limit)
    return Value(entry.value, entry.unit, day, entry.typed, remark=". ".join(filter(None, remarks)))


def _alike(value: float | str, other: float | str) -> bool:
    """One sample's HbA1c in % and in mmol/mol differ by their rounding."""
    if isinstance(value, str) or isinstance(other, str):
        return value == other
    return isclose(value, other, rel_tol=0.02)
