"""One patient's referral letter, and the record that it has gone out."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

from retinatriage.care import decisions
from retinatriage.care.paper.letterhead import Letterhead, check_detail
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Contact, Record, ReferralStep
from retinatriage.care.referrals import clinicians_key
from retinatriage.care.result import Level
from retinatriage.care.rules import decide
from retinatriage.errors import RefusedError
from retinatriage.paths import account
from retinatriage.programme.letters.batch import Batch, record_of_referral
from retinatriage.programme.letters.languages import load_language
from retinatriage.programme.letters.recipients import Recipient
from retinatriage.programme.letters.templates import ENGLISH
from retinatriage.programme.letters.writing import write_letter
from retinatriage.programme.stages import standing
from retinatriage.records.history import History
from retinatriage.records.text import checked_note
from retinatriage.settings import Settings

REMEMBERED_RECIPIENTS = 10


@dataclass(frozen=True)
class Draft:
    """A letter that has changed nothing on record."""

    batch: Batch
    """Of this one letter, to be set on pages as any batch is."""
    to: str
    opening: Record[ReferralStep] | None
    """The clinician's own referral, which the letter speaks of and which is saved with it."""

    def check_sender(self) -> None:
        self.batch.letterhead.require("A referral letter", "name", "phone")


def draft_referral(
    chart: Chart,
    today: date,
    letterhead: Letterhead,
    to: str = "",
    note: str = "",
    level: Level | None = None,
) -> Draft:
    """Write the letter for a patient's open referral.

    With `level`, the clinician refers the patient on their own account, and `note` is the reason. That never makes an
    open referral less pressing.
    """
    letterhead.check()
    check_detail("recipient", to := to.strip())
    note, opening = checked_note(note), None
    if level:
        number = max((each.number for each in (*chart.timeline, *chart.retired)), default=0) + 1
        step = decisions.refer(chart, today, note, level)
        opening = Record(number, chart.patient.id, datetime.now(UTC), account(), step)
        chart = replace(chart, referral_steps=(*chart.referral_steps, opening))
    state = patient_state(chart, today)
    if not state.referral:
        why = "is recorded as deceased" if state.yes("deceased") else "has no open referral"
        raise RefusedError(f"Patient {chart.patient.id} {why}.")
    action, english = decide(state, "ada"), load_language(ENGLISH)  # A referral is the same under every guideline.
    patient = Recipient(0, chart.patient.id, chart, state, action, standing(chart, state, action), False)
    letter = write_letter("specialist", patient, english, str(english.template("specialist")), letterhead, to, note)
    return Draft(Batch("specialist", today, letterhead, [letter]), to, opening)


def log_referral(history: History, draft: Draft) -> None:
    """Record that the letter was printed or saved, which marks the referral as sent."""
    [letter], today, opening = draft.batch.letters, draft.batch.today, draft.opening

    def mark_as_sent(chart: Chart) -> Contact | ReferralStep:
        causes = letter.causes
        if opening:  # Its key is known only now that it is saved.
            saved = max(chart.referral_steps, key=lambda record: record.number)
            causes = (*(key for key in causes if key != clinicians_key(opening)), clinicians_key(saved))
        return record_of_referral(chart, today, replace(letter, causes=causes), draft.to)

    try:
        history.note_export(letter.patient_id, "referral letter")
        history.add_in_turn(letter.patient_id, [lambda _: opening.content, mark_as_sent] if opening else [mark_as_sent])
    except RefusedError as error:
        raise RefusedError(f"The letter was made, but the referral could not be marked as sent. {error}") from error


def remembering(to: str, settings: Settings) -> dict[str, Any]:
    """Return the change to the settings that offers this recipient first the next time."""
    recipients = dict.fromkeys(filter(None, (to, *settings.referral_recipients)))
    return {"referral_recipients": tuple(recipients)[:REMEMBERED_RECIPIENTS]}
