"""What a referral letter tells the specialist. A line with tabs is a row of a table."""

from collections.abc import Iterator

from retinatriage.care.paper.findings import NOT_RECORDED, Findings
from retinatriage.care.record import Chart
from retinatriage.care.referrals import clinicians_key
from retinatriage.care.result import Action
from retinatriage.care.rulebook import rulebook
from retinatriage.care.rules import referral_deadline
from retinatriage.care.state import Cause, PatientState
from retinatriage.care.values import is_measurement
from retinatriage.inputs.catalogue import CATALOGUE, GRADES_WITH_RETINOPATHY
from retinatriage.inputs.typed_dates import spelled, with_dates_spelled
from retinatriage.inputs.vision import EYES
from retinatriage.programme.letters.columns import address_of, language_of

TO_FILL_IN = "_" * 28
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
    assert state.referral
    deadline, causes = referral_deadline(state), state.referral.causes
    if state.yes("sudden_symptoms"):
        return "Emergency: to be seen the same day."
    level = "Urgent" if action.level == "urgent" else "Referral"
    if deadline < state.today and any(cause.finding.period for cause in causes if cause.finding.due == deadline):
        return f"{level}, possibly overdue: to be seen as soon as possible."
    if deadline < state.today:
        return f"{level}, overdue: to be seen as soon as possible. It was due by {spelled(deadline)}."
    return f"{level}: to be seen {'today' if deadline == state.today else f'by {spelled(deadline)}'}."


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
    if name in GRADES_WITH_RETINOPATHY:
        label = f"{name} retinopathy"
    elif (eye := name.partition("_")[0]) in EYES and name.endswith(GRADES_WITH_RETINOPATHY):
        label = f"{name.partition('_')[2]} retinopathy in the {eye} eye, beside a treated one"
    else:
        label = "retina could not be graded" if name == "ungradable" else rule.label
    start, period = cause.finding.start, cause.finding.period
    found = f" ({period.spelled if period else spelled(start)})" if start else ""
    return f"{label[0].upper()}{label[1:]}{found}"


def findings(chart: Chart, state: PatientState) -> str:
    known = Findings(state.entries, state.dates, state.today, state.oedema)
    rows = [("Symptoms", known.symptoms() or NOT_RECORDED), *known.eye_table(conversions=False)]
    if "known_oedema" not in state.entries and known.exam_rows():
        rows.append(("Macular oedema", NOT_RECORDED))
    if not any(name.endswith("_acuity") for name in state.entries):
        rows.append(("Acuity", NOT_RECORDED))
    if state.yes("stable_treated"):
        rows.append(("Treatment", "treated, and stable"))
    lines = [*(row(*cells) for cells in rows), "", *(row(*cells) for cells in _health(known, state) if cells[1])]
    if any(map(is_measurement, state.entries)):
        lines += ["", "A value’s date is that of the test or, where that is unknown, the day it was recorded."]
    if chart.unconfirmed:
        lines.append("Some imported results were listed under another name or birth date, and await an identity check.")
    return "\n".join(lines).rstrip("\n")


def _health(known: Findings, state: PatientState) -> Iterator[tuple[str, str]]:
    insulin = {"yes": "on insulin", "no": "not on insulin"}.get(known.typed("insulin"), "")
    yield "Diabetes", ", ".join(filter(None, (known.typed("diabetes_type"), known.duration(), insulin)))
    if "pregnancy" in state.circumstances:
        yield "Pregnant", f"yes, due {due}" if (due := known.when("delivery_date")) else "yes"
    yield "HbA1c", known.dated("hba1c") if "hba1c" in known.entries else NOT_RECORDED
    if "hba1c_fall" in state.circumstances:
        yield "HbA1c change", "has fallen by 2 points (22 mmol/mol) or more within a year"
    yield "Blood pressure", known.blood_pressure()
    yield from ((CATALOGUE[name].label, known.dated(name)) for name in _VALUES if name in known.entries)
    yield "Also has", ", ".join(CATALOGUE[name].in_sentence for name in _CONDITIONS if state.yes(name))
