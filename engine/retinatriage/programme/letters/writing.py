"""One patient's letter, in words. It says what the plan says, and quotes no score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from retinatriage.care.identity import words
from retinatriage.care.paper.findings import Findings
from retinatriage.care.paper.letterhead import Letterhead
from retinatriage.care.rules import referral_deadline
from retinatriage.care.state import PatientState
from retinatriage.inputs.typed_dates import period_of, spelled
from retinatriage.programme.contacts import INVITATION_NOTE, RESULT_NOTE
from retinatriage.programme.letters import specialist
from retinatriage.programme.letters.columns import address_of
from retinatriage.programme.letters.languages import Language, items
from retinatriage.programme.letters.recipients import Recipient, eye_grades
from retinatriage.programme.letters.templates import HEADING, Kind, fields_in, fill

TO_ANY_SPECIALIST = "To the eye specialist"
_TITLES = {"jr", "sr", "ii", "iii", "iv", "md", "phd", "rn", "esq", "mr", "mrs", "ms", "miss", "dr"}


@dataclass(frozen=True)
class Letter:
    patient: int
    patient_id: str
    """The chart's, which `fields` does not give where two people share the clinic's."""
    language: Language
    fields: Mapping[str, str]
    addressee: tuple[str, ...]
    """The lines that show in an envelope's window."""
    address: tuple[str, ...]
    phone: str
    body: tuple[tuple[str, bool], ...]
    """Each paragraph, and whether it is bold. An empty one is a gap."""
    text_message: str
    due: date
    note: str
    """What the contact log says of it. Two letters that tell the same have the same note."""
    causes: tuple[str, ...]
    """Those of the open referral, as the letter knew them."""


def write_letter(
    kind: Kind, patient: Recipient, language: Language, template: str, sender: Letterhead, to: str = "", note: str = ""
) -> Letter:
    """`to` and `note` are for a specialist: who gets the letter, and what the clinician adds to the reasons."""
    chart, state, due = patient.chart, patient.state, patient.action.next_exam
    assert due  # Nobody writes to a patient who has died.
    born, signs = chart.patient.birth_date, items(language.phrases["warning_signs"])
    name = chart.patient.name if kind == "specialist" else _as_addressed(chart.patient.name)
    # A clinician's letter has tables, in which a month's full name has no room.
    day = spelled if kind == "specialist" else language.day
    fields = {
        "name": name,
        "id": patient.id,
        "birth_date": day(born) if born else "",
        "date": day(state.today),
        "due_date": day(due),
        "clinic_name": sender.name,
        "clinic_address": sender.address_line,
        "clinic_phone": sender.phone,
        "clinic_emergency": sender.emergency,
        "clinician": sender.clinician,
        "warning_signs": "\n".join([language.say("warning_title"), *(f"• {sign}" for sign in signs)]),
        **_fields_of_kind(kind, patient, language, due, note),
    }
    address = tuple(address_of(chart.details))
    addressee, body = (name, *address), list(_paragraphs(template, fields))
    if kind == "specialist":
        # No template can leave out who is referred.
        about = specialist.identifiers(chart, state, patient.id)
        body[:0] = [(about[0], True), *((line, False) for line in (*about[1:], ""))]
        addressee = tuple(f"To: {to}".splitlines()) if to else (TO_ANY_SPECIALIST,)
    # Anybody may read a text message, so it tells no finding.
    message = "text_message" if kind in ("invitation", "reminder") else "private_text_message"
    return Letter(
        patient=patient.number,
        patient_id=chart.patient.id,
        language=language,
        fields=fields,
        addressee=addressee,
        address=address,
        phone=chart.phone,
        body=tuple(body),
        text_message="" if kind == "specialist" else language.say(message, **fields),
        due=due,
        note=note_of(kind, patient),
        causes=tuple(cause.key for cause in state.referral.causes) if state.referral else (),
    )


def note_of(kind: Kind, patient: Recipient) -> str:
    state, stands = patient.state, patient.standing
    if kind == "invitation":
        return INVITATION_NOTE
    if kind == "reminder":
        return f"Reminder letter for {stands.day}" if stands.stage == "booked" else "Reminder letter"
    if kind == "result":
        grades = " and ".join(eye_grades(state)) or state.choice("last_exam_grade")
        oedema = ", oedema" if state.yes("known_oedema") else ""
        return f"{RESULT_NOTE}: {state.entries['last_exam_date'].typed}, {grades}{oedema}"
    assert state.referral
    whom = "specialist" if kind == "specialist" else "patient"
    booked = f", booked for {state.referral.appointment}" if state.referral.appointment else ""
    return f"Referral letter to the {whom}: {patient.action.level}, by {referral_deadline(state)}{booked}"


def _as_addressed(name: str) -> str:
    """Turn a register's “Family, Given” round. Any other name, such as “Al Lee, Jr.”, stays as it is."""
    family, _, given = (part.strip() for part in name.partition(","))
    is_reversed = given and "," not in given and _TITLES.isdisjoint(words(given.replace(".", "")))
    return f"{given} {family}".strip() if is_reversed else name


def _paragraphs(template: str, fields: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    for line in template.strip().splitlines():
        text = fill(line.removeprefix(HEADING), fields)
        if text.strip() or not fields_in(line):
            yield from ((part, line.startswith(HEADING)) for part in text.splitlines() or [""])


def _fields_of_kind(kind: Kind, patient: Recipient, language: Language, due: date, note: str) -> dict[str, str]:
    state, stands, action = patient.state, patient.standing, patient.action
    if kind == "specialist":
        return {
            "what_to_do": specialist.urgency(state, action),
            "reasons": specialist.reasons(patient.chart, state, note),
            "findings": specialist.findings(patient.chart, state),
        }
    what_to_do = language.say(f"{action.level}_{'later' if due > state.today else 'now'}", date=language.day(due))
    if state.referral and (appointment := state.referral.appointment):
        what_to_do = _with_appointment(what_to_do, appointment, state, language)
    elif stands.stage == "booked" and stands.day:
        day = language.day(stands.day)
        is_too_late = bool(stands.queue) or state.today < due < stands.day
        late = f"{what_to_do} {language.say('too_late', date=day)}"
        what_to_do = late if is_too_late else language.say("booked", date=day)
    elif kind == "reminder":
        what_to_do = f"{language.say('asked_before')} {what_to_do}"
    if kind == "result" and (examined := state.entries.get("last_exam_date")):
        result = "\n\n".join(_result(state, language))
        return {"what_to_do": what_to_do, "exam_date": language.period(period_of(examined)), "result": result}
    return {"what_to_do": what_to_do}


def _with_appointment(what_to_do: str, appointment: date, state: PatientState, language: Language) -> str:
    day = language.day(appointment)
    if appointment < state.today:
        return f"{language.say('specialist_passed', date=day)} {what_to_do}"
    if appointment > max(referral_deadline(state), state.today):
        return f"{what_to_do} {language.say('too_late', date=day)}"
    return f"{what_to_do} {language.say('specialist_booked', date=day)}"


def _result(state: PatientState, language: Language) -> Iterator[str]:
    yield from Findings(state.entries, state.dates, state.today, state.oedema).for_the_patient(language.phrases)
    if state.yes("stable_treated") and not state.referral:
        yield language.say("treated")
