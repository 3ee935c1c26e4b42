"""What a rule's `during` and `unless` can name. Each comes with the day on which it began.

`pregnancy`, `year_after_birth`, `no_exam_since_birth`, `old_hba1c`, `hba1c_fall`, `specialist_care`,
`seen_around_the_exam`, `seen_for_referable`, `right_long_standing`, `left_long_standing` and `record_in_the_future`.
With referable disease and no open referral: `referral_closed` and `pregnant_since_seen`.
"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from retinatriage.care.exams import held_by
from retinatriage.care.observations import Fact
from retinatriage.care.record import Chart, Decision, Record
from retinatriage.care.rulebook import FOR_REFERABLE_DISEASE
from retinatriage.care.state import PatientState
from retinatriage.care.values import ANSWER_DAYS, PREGNANCY_DAYS, History, is_old, steep_fall
from retinatriage.inputs.checking import Checked
from retinatriage.inputs.typed_dates import period_of

YEAR_AFTER_BIRTH_DAYS = 365
UNDER_A_SPECIALIST_DAYS = 365
"""An exam so soon after a specialist's visit for referable disease does not end their care."""


def circumstances_of(given: Checked) -> Mapping[str, date]:
    """Return a record's circumstances, or those that follow from one visit's values alone."""
    if isinstance(given, PatientState):
        return given.circumstances
    delivery = given.day("delivery_date")
    expected = bool(delivery and delivery >= given.today and given.choice("pregnant") != "no")
    if expected or given.yes("pregnant") or not given.problems.keys().isdisjoint(("pregnant", "delivery_date")):
        return {"pregnancy": given.today}
    return _after_birth(min(delivery, given.today), given) if delivery else {}


def of_closed_referral(given: Checked, known: Mapping[str, date]) -> dict[str, date]:
    """Return the circumstances of a patient who has referable disease on record and no open referral."""
    seen = known.get("specialist_care") or given.day("last_exam_date") or date.min
    unseen = {"pregnant_since_seen": known["pregnancy"]} if known.get("pregnancy", date.min) > seen else {}
    return {"referral_closed": given.today, **unseen}


def _after_birth(delivery: date, given: Checked) -> dict[str, date]:
    found = {}
    if (given.today - delivery).days <= YEAR_AFTER_BIRTH_DAYS:
        found["year_after_birth"] = delivery
    if (examined := given.day("last_exam_date") or date.min) <= delivery:
        # Of a month or a year, the birth may have been on the first day, or just after an exam within it.
        is_stated = given.day("delivery_date") == delivery
        earliest = period_of(given.entries["delivery_date"]).first if is_stated else delivery
        found["no_exam_since_birth"] = max(earliest, examined)
    return found


def of_a_record(
    given: Checked,
    chart: Chart,
    facts: Mapping[str, Fact],
    history: History,
    delivery: date | None,
    long_standing: Sequence[Record[Decision]],
) -> dict[str, date]:
    today, found = given.today, {}
    if (delivery and delivery >= today) or not given.problems.keys().isdisjoint(("pregnant", "delivery_date")):
        told = (
            fact.day for name in ("pregnant", "delivery_date") for fact in history.get(name, ()) if _is_pregnant(fact)
        )
        found["pregnancy"] = min((day for day in told if (today - day).days <= PREGNANCY_DAYS), default=today)
    elif delivery:
        found |= _after_birth(delivery, given)
    is_examined = "last_exam_date" in given.entries
    examined_by = date.fromisoformat(held_by(facts["last_exam_date"].source)) if is_examined else None
    if "hba1c" in given.entries and is_old_hba1c(facts["hba1c"].day, examined_by, today):
        found["old_hba1c"] = facts["hba1c"].day
    if fell := steep_fall(history, today):
        found["hba1c_fall"] = fell
    seen = max((each.content.date for each in chart.referral_steps if each.content.step == "seen"), default=None)
    if seen and seen >= (examined_by or date.min):
        found["specialist_care"] = seen
        if delivery and seen > delivery:
            found.pop("no_exam_since_birth", None)
    elif seen and seen >= (given.day("last_exam_date") or date.min):
        found["seen_around_the_exam"] = seen
    treated = _last_seen_for_referable_disease(chart)
    if treated and ((given.day("last_exam_date") or treated) - treated).days <= UNDER_A_SPECIALIST_DAYS:
        found["seen_for_referable"] = treated
    for marking in long_standing:
        found |= {f"{eye}_long_standing": marking.content.date for eye in marking.content.long_standing}
    records: list[Record[Any]] = [*chart.assessments, *chart.exams, *chart.imports, *chart.referral_steps]
    # A day's grace, for a record saved in another time zone.
    if (latest := max((each.content.date for each in records), default=today)) > today + timedelta(1):
        found["record_in_the_future"] = latest
    return found


def _last_seen_for_referable_disease(chart: Chart) -> date | None:
    visits = (record.content for record in chart.referral_steps if record.content.step == "seen")
    rules = ((visit.date, key.partition(" ")[0]) for visit in visits for key in visit.causes)
    return max((day for day, rule in rules if rule.endswith(FOR_REFERABLE_DISEASE)), default=None)


def is_old_hba1c(tested: date, examined: date | None, today: date) -> bool:
    """Tell whether an HbA1c was already old at the last exam, or is over a year old today."""
    return is_old("hba1c", tested, examined or today) or (today - tested).days > ANSWER_DAYS


def _is_pregnant(fact: Fact) -> bool:
    return fact.entry is not None and fact.entry.typed != "no"
