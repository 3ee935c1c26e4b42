"""What a call or a letter can come to."""

from datetime import date

from retinatriage.care.plan import patient_state
from retinatriage.care.record import DIED, Chart, Contact
from retinatriage.errors import RefusedError
from retinatriage.inputs.catalogue import EXCLUSIONS

TO_CALL, NO_ANSWER, CALL_BACK, BOOKED = "to call", "no answer", "call back", "booked"
EXAMINED, MISSED, LETTER_SENT = "examined", "missed", "letter sent"
DECLINED = "declined"
ATTEMPTS = (NO_ANSWER, CALL_BACK, BOOKED, EXAMINED, MISSED, LETTER_SENT, TO_CALL)
OUTCOMES = (*ATTEMPTS, *EXCLUSIONS, DIED)
"""What a contact can come to. `TO_CALL` cancels a booking or an exclusion."""
DATED = {BOOKED: "The appointment", CALL_BACK: "When to call"} | dict.fromkeys(
    EXCLUSIONS, "Its last day, if it has one"
)
"""The outcomes that take a date, and what it means."""
LABELS = {EXAMINED: "Attended, result awaited", MISSED: "Missed the appointment", TO_CALL: "Back on the calls"}
LABELS |= {reason: f"Exclude: {reason}" for reason in (*EXCLUSIONS, DIED)}
INVITATION_NOTE, RESULT_NOTE = "Invitation letter", "Result letter"
"""How the notes of these letters begin."""


def contact(today: date, outcome: str, note: str = "", day: date | None = None) -> Contact:
    """Check what came of a call, and return it as a record's content."""
    if outcome not in ("", *OUTCOMES):
        raise RefusedError(f"“{outcome}” is not one of {', '.join(OUTCOMES)}.")
    if not (outcome or note.strip()):
        raise RefusedError("Choose the outcome of the contact, or type a note.")
    if outcome == BOOKED and not day:
        raise RefusedError("Give the day of the appointment.")
    if day and outcome not in DATED:
        raise RefusedError("Only a booking, a call-back or an exclusion takes a date.")
    if day and day < today:
        raise RefusedError(f"{day} has passed. Give today or a later day.")
    return Contact(today, outcome, note, day)


def checked_for(chart: Chart, made: Contact) -> Contact:
    """Return the contact, unless it would give a screening slot to a patient who has died or is referred."""
    if made.outcome != BOOKED:
        return made
    state, patient_id = patient_state(chart, made.date), chart.patient.id
    if state.referral:
        raise RefusedError(
            f"{patient_id} has an open referral, and needs a specialist’s visit in place of a screening exam. Record "
            f"that visit on the referral: `retinatriage referral {patient_id} --booked DATE`."
        )
    if state.yes("deceased"):
        raise RefusedError(f"{patient_id} is recorded as deceased, so no exam can be booked. Correct the record first.")
    return made
