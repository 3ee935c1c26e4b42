"""A batch of letters, or a call sheet, for a view of the worklist; and the record that it has gone out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Literal, NamedTuple

from retinatriage.care.paper.letterhead import Letterhead, letterhead_of
from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Contact, ReferralStep
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.progress import Progress, quietly
from retinatriage.programme.contacts import LETTER_SENT
from retinatriage.programme.letters import languages
from retinatriage.programme.letters.columns import language_of
from retinatriage.programme.letters.recipients import Recipient, recipients, why_no_call, why_no_letter
from retinatriage.programme.letters.templates import Kind
from retinatriage.programme.letters.writing import Letter, note_of, write_letter
from retinatriage.programme.overview import what_to_say
from retinatriage.programme.worklist import Worklist
from retinatriage.records import audit
from retinatriage.records.history import History
from retinatriage.records.plans import View

Paper = Kind | Literal["call-sheet"]
REPEAT_DAYS = 14
"""For so long, a patient is not sent the same letter again. A result is told once."""
NAMED_LANGUAGES = 5


class Call(NamedTuple):
    """One entry of a call sheet."""

    patient: int
    name: str
    id: str
    birth_date: date | None
    phone: str
    language: str
    level: str
    why: str
    what_to_say: str


class LeftOut(NamedTuple):
    id: str
    name: str
    reason: str


@dataclass
class Batch:
    kind: Paper
    today: date
    letterhead: Letterhead
    letters: list[Letter] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    in_english: Counter[str] = field(default_factory=Counter)
    """The letters that fall back to English, by the language on record."""

    def __len__(self) -> int:
        return len(self.letters) + len(self.calls)

    @property
    def reasons(self) -> Counter[str]:
        return Counter(each.reason for each in self.left_out)

    @property
    def without_address(self) -> int:
        return 0 if self.kind == "specialist" else sum(not letter.address for letter in self.letters)

    def in_words(self) -> list[str]:
        counts = Counter(letter.language.name for letter in self.letters)
        by_language = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
        lines = [f"Letters: {len(self):,}{f' ({by_language})' if counts else ''}."]
        if self.kind == "call-sheet":
            lines = [f"Patients to call: {len(self):,}."]
        if any(self.in_english):  # Not where the list has no languages at all.
            commonest = self.in_english.most_common(NAMED_LANGUAGES)
            wanted = ", ".join(f"{spelled or 'no language on record'} {count:,}" for spelled, count in commonest)
            lines.append(f"Falling back to English: {self.in_english.total():,} ({wanted}).")
        if self.without_address:
            lines.append(f"With no address on record, to address by hand: {self.without_address:,}.")
        if self.left_out:
            lines.append(f"Left out: {len(self.left_out):,}.")
        return lines + [f"  {reason}: {count:,}" for reason, count in self.reasons.most_common()]


def check_letterhead(letterhead: Letterhead) -> None:
    """Refuse to post letters that nobody could answer."""
    letterhead.check()
    letterhead.require("A letter", "name", "address", "phone")


def prepare(worklist: Worklist, view: View, kind: Paper, again: bool = False, progress: Progress = quietly) -> Batch:
    """Write to each patient of a view whom the letter fits. `again` includes those who have just had it."""
    batch = Batch(kind, worklist.today, letterhead_of(worklist.settings))
    if kind == "call-sheet":
        for patient in recipients(worklist, view, progress):
            _add_call(batch, patient)
        return batch
    check_letterhead(batch.letterhead)
    english, *_ = known = [languages.load_language(code) for code in languages.codes()]

    @cache
    def in_language(spelled: str) -> tuple[languages.Language, str, bool]:
        """Return the language to write in, its template, and whether English only stands in."""
        wanted = english if kind == "specialist" else languages.match(spelled, known)
        if wanted and (template := wanted.template(kind)):
            return wanted, template, False
        return english, str(english.template(kind)), True

    for patient in recipients(worklist, view, progress):
        if reason := why_no_letter(kind, patient) or ("" if again else _why_not_again(kind, patient)):
            batch.left_out.append(LeftOut(patient.id, patient.chart.patient.name, reason))
            continue
        spelled = language_of(patient.chart.details)
        language, template, falls_back = in_language(spelled)
        batch.letters.append(write_letter(kind, patient, language, template, batch.letterhead))
        if falls_back:
            batch.in_english[spelled] += 1
    return batch


def log_sent(history: History, batch: Batch, how: str, count: int | None = None) -> str:
    """Record that a batch, or its first `count` letters, went out, and say what was recorded.

    `how` is “printed”, “PDF” or the like.
    """
    letters = batch.letters[:count]
    try:
        _audit(history, [each.patient for each in letters or batch.calls], f"{batch.kind}, {how}")
        by_id = {letter.patient_id: letter for letter in letters if history.patients.find(letter.patient_id)}
        history.add_records(list(by_id), lambda chart: _record(batch, by_id[chart.patient.id], chart))  # type: ignore[type-var]
    except RefusedError as error:
        raise RefusedError(f"The pages were made, but the history could not log them. {error}") from error
    if batch.kind == "call-sheet":
        return "A call sheet logs no contact: log each call."
    what = "Referrals marked as sent" if batch.kind == "specialist" else "Letters logged as sent"
    return f"{what}: {len(by_id):,}."


def _audit(history: History, patients: Sequence[int], what: str) -> None:
    with history.store.writing() as db:
        for patient in patients:
            audit.note(db, "exported", patient, f"letters: {what}")


def _record(batch: Batch, letter: Letter, chart: Chart) -> Contact | ReferralStep:
    if batch.kind != "specialist":
        return Contact(batch.today, LETTER_SENT, letter.note)
    return record_of_referral(chart, batch.today, letter)


def record_of_referral(chart: Chart, today: date, letter: Letter, to: str = "") -> Contact | ReferralStep:
    """Return what records that a letter to a specialist went out."""
    referral, whom = patient_state(chart, today).referral, to and f"to {', '.join(to.splitlines())}"
    if referral and referral.status == "needed":
        return ReferralStep(today, "sent", letter.causes, whom)
    # Marking it as sent again would drop a booking.
    return Contact(today, "", ", ".join(filter(None, (letter.note, whom))))


def _why_not_again(kind: Kind, patient: Recipient) -> str:
    referral = patient.state.referral
    if kind == "specialist":
        return f"The referral is already {referral.status}" if referral and referral.status != "needed" else ""
    note = note_of(kind, patient)
    # A second invitation waits until the first has had time to work.
    alike = {note, note_of("invitation", patient)} if kind == "reminder" and not patient.standing.day else {note}
    sent = [record.content.date for record in patient.chart.contacts if record.content.note in alike]
    if sent and kind == "result":
        return "Has been told this result"
    if sent and (patient.state.today - max(sent)).days < REPEAT_DAYS:
        return f"Had such a letter in the last {REPEAT_DAYS} days"
    return ""


def _add_call(batch: Batch, patient: Recipient) -> None:
    chart, stands = patient.chart, patient.standing
    if reason := why_no_call(patient):
        batch.left_out.append(LeftOut(patient.id, chart.patient.name, reason))
        return
    batch.calls.append(
        Call(
            patient=patient.number,
            name=chart.patient.name,
            id=patient.id,
            birth_date=chart.patient.birth_date,
            phone=chart.phone,
            language=language_of(chart.details),
            level=patient.action.level,
            why=f"Check the identity. {stands.prompt}" if patient.is_doubtful else stands.prompt,
            what_to_say=what_to_say(patient.state, patient.action, stands),
        )
    )
