"""What a referral letter tells the specialist. A line with tabs is a row of a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from retinatriage.care.exams import held_on, last_exam, shows_referable_disease
from retinatriage.care.observations import Observation, observations
from retinatriage.care.paper.findings import EXAM_BEFORE, NOT_RECORDED, Findings
from retinatriage.care.record import Chart
from retinatriage.care.referrals import clinicians_key
from retinatriage.care.result import Action
from retinatriage.care.rulebook import rulebook
from retinatriage.care.rules import overdue_without_a_day, referral_deadline
from retinatriage.care.state import Cause, PatientState
from retinatriage.care.values import ANSWER_DAYS, history_of, is_measurement
from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.inputs.typed_dates import spelled, with_dates_spelled
from retinatriage.programme.letters.columns import address_of, language_of

TO_FILL_IN = "_" * 28
EARLIER_EXAMS = 3
_VALUES = ("urine_acr", "creatinine", "hemoglobin")
_CONDITIONS = ("hypertension", "nephropathy", "neuropathy", "stroke")


def row(*cells: str) -> str:
    """Join cells, so that no tab or line break of a user's can make another."""
    return "\t".join(" ".join(cell.split()) for cell in cells)


def identifiers(chart: Chart, state: PatientState, patient_id: str) -> list[str]:
    """Say who is referred. A name or birth date that the record lacks gets a line to write it on."""
    born = chart.patient.birth_date
    about = [state.entries[name].shown for name in ("age", "sex") if name in state.entries]
    facts = {
        "Patient": chart.patient.name or TO_FILL_IN,
        "Born": " · ".join([spelled(born) if born else TO_FILL_IN, *about]),
        "ID": patient_id,
        "Contact": " · ".join(filter(None, (chart.phone, ", ".join(address_of(chart.details))))),
        "Language": language_of(chart.details),
    }
    return [row(label, text) for label, text in facts.items() if text]


def urgency(state: PatientState, action: Action) -> str:
    deadline = referral_deadline(state)
    if state.is_an_emergency:
        return "Emergency: to be seen the same day."
    level = "Urgent" if action.level == "urgent" else "Referral"
    if overdue := overdue_without_a_day(state):
        return f"{level}, {overdue}: to be seen as soon as possible."
    if deadline < state.today:
        return f"{level}, overdue: to be seen as soon as possible. It was due by {spelled(deadline)}."
    # The plan's day is earlier than the referral's own if an eye exam is due as well.
    due = min(deadline, action.next_exam or deadline)
    if due == state.today < deadline:
        return f"{level}: to be seen now, as an eye exam is also due, and by {spelled(deadline)} at the latest."
    return f"{level}: to be seen {'today' if due == state.today else f'by {spelled(due)}'}."


def reasons(chart: Chart, state: PatientState, note: str = "") -> str:
    """Name each open cause once, the most pressing first, and add what the clinician has to say."""
    assert state.referral
    stated = {clinicians_key(record): record.content.reason for record in chart.referral_steps}
    said = [stated.get(cause.key) or _cause_in_words(cause) for cause in state.referral.causes]
    if "pregnancy" in state.circumstances:
        said.append("The patient is pregnant")
    if state.own_date:
        said.append(f"Why this date: {state.own_date.content.reason}")
    if state.referral.appointment:
        said.append(f"A visit is booked for {spelled(state.referral.appointment)}")
    return "\n".join(f"• {row(text)}" for text in dict.fromkeys(map(row, [*said, note])) if text)


def _cause_in_words(cause: Cause) -> str:
    name, rule = cause.finding.rule, rulebook().rules.get(cause.finding.rule)
    if not rule or name.endswith("drop"):
        return with_dates_spelled(cause.finding.reason)
    label = "retina could not be graded" if name == "ungradable" else rule.label
    start, period = cause.finding.start, cause.finding.period
    found = f" ({period.spelled if period else spelled(start)})" if start else ""
    return f"{label[0].upper()}{label[1:]}{found}"


def findings(chart: Chart, state: PatientState) -> str:
    known = Findings(state.entries, state.dates, state.today, state.oedema)
    symptoms = known.symptoms() or state.set_aside.get("sudden_symptoms", NOT_RECORDED)
    rows = [("Symptoms", symptoms), *known.eye_table(conversions=False)]
    observed = observations(chart, state.today)
    if earlier := _earlier_exams(observed, state):
        rows = [*(cells for cells in rows if cells[0] != EXAM_BEFORE), ("Earlier, worse eye", earlier)]
    if "known_oedema" not in state.entries and known.exam_rows():
        rows.append(("Macular oedema", NOT_RECORDED))
    if not any(name.endswith("_acuity") for name in state.entries):
        rows.append(("Acuity", NOT_RECORDED))
    if seen := [record.content.date for record in chart.referral_steps if record.content.step == "seen"]:
        rows.append(("Last seen by a specialist", spelled(max(seen))))
    if state.yes("stable_treated"):
        rows.append(("Treatment", "treated, and stable"))
    lines = [
        *(row(*cells) for cells in rows),
        "",
        *(row(*cells) for cells in _health(known, state, observed) if cells[1]),
    ]
    if any(map(is_measurement, state.entries)):
        lines += ["", "A value’s date is that of the test or, where that is unknown, the day it was recorded."]
    if chart.unconfirmed:
        lines.append("Some imported results were listed under another name or birth date, and await an identity check.")
    return "\n".join(lines).rstrip("\n")


def _earlier_exams(observed: Sequence[Observation], state: PatientState) -> str:
    """Give the worse eye's grade at the last few exams before the one in the table, and at the last referable one."""
    last, by_day = str(state.day("last_exam_date") or ""), defaultdict[str, list[Observation]](list)
    for exam in observed:
        if exam.typed("last_exam_grade") and "" < held_on(exam) < last:
            by_day[held_on(exam)].append(exam)
    exams = [worst for day in sorted(by_day, reverse=True) if (worst := last_exam(by_day[day]))]
    said = []
    for exam in dict.fromkeys([*exams[:EARLIER_EXAMS], *islice(filter(shows_referable_disease, exams), 1)]):
        oedema = " with macular oedema" if exam.typed("known_oedema") == "yes" else ""
        said.append(f"{exam.typed('last_exam_grade')}{oedema} ({exam.typed('last_exam_date')})")
    return with_dates_spelled(", ".join(said))


def _fall_in_hba1c(observed: Sequence[Observation], fell: date) -> str:
    tests = [(fact.entry, fact.day) for fact in history_of(observed)["hba1c"] if fact.entry]
    before = (test for test in tests if 0 < (fell - test[1]).days <= ANSWER_DAYS)
    highest, then = max(before, key=lambda test: test[0].value)
    lowered = next(entry for entry, day in reversed(tests) if day == fell)
    return f"fell from {highest.shown} ({spelled(then)}) to {lowered.shown} ({spelled(fell)})"


def _health(known: Findings, state: PatientState, observed: Sequence[Observation]) -> Iterator[tuple[str, str]]:
    insulin = {"yes": "on insulin", "no": "not on insulin"}.get(known.typed("insulin"), "")
    yield "Diabetes", ", ".join(filter(None, (known.typed("diabetes_type"), known.duration(), insulin)))
    if "pregnancy" in state.circumstances:
        yield "Pregnant", f"yes, due {due}" if (due := known.when("delivery_date")) else "yes"
    yield "HbA1c", known.dated("hba1c") if "hba1c" in known.entries else NOT_RECORDED
    if fell := state.circumstances.get("hba1c_fall"):
        yield "HbA1c change", _fall_in_hba1c(observed, fell)
    yield "Blood pressure", known.blood_pressure()
    yield from ((CATALOGUE[name].label, known.dated(name)) for name in _VALUES if name in known.entries)
    yield "Also has", ", ".join(CATALOGUE[name].in_sentence for name in _CONDITIONS if state.yes(name))
