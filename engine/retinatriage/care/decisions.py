"""What a clinician can put on record beside a finding: a referral's steps, their own date, long-standing poor sight."""

from collections.abc import Sequence
from datetime import date, timedelta

from retinatriage.care.plan import patient_state
from retinatriage.care.record import Chart, Decision, ReferralStep
from retinatriage.care.referrals import SIGHT, eye_of_cause
from retinatriage.care.result import REFERRALS, Level
from retinatriage.care.rules import interval_end, referral_deadline
from retinatriage.care.state import PatientState, Referral
from retinatriage.errors import RefusedError
from retinatriage.inputs.vision import Eye

LONGEST_WAIT_MONTHS = 24
"""No guideline allows more."""
_USUAL_WAIT_DAYS = {"urgent": 7, "refer": 28}


def refer(chart: Chart, today: date, reason: str, level: Level = "refer", by: date | None = None) -> ReferralStep:
    _check_alive(chart, today)
    deadline = _ahead(by, today) if by else today + timedelta(_USUAL_WAIT_DAYS[level])
    return ReferralStep(today, "needed", reason=_stated(reason), by=deadline, level=level)


def more_pressing_levels(state: PatientState) -> list[Level]:
    """List the levels at which a clinician's own referral would bring the visit forward, the slower first."""
    deadline = referral_deadline(state) if state.referral else date.max
    return [level for level in reversed(REFERRALS) if state.today + timedelta(_USUAL_WAIT_DAYS[level]) < deadline]


def mark_sent(chart: Chart, today: date) -> ReferralStep:
    return ReferralStep(today, "sent", _keys(_open_referral(chart, today)))


def mark_booked(chart: Chart, today: date, appointment: date) -> ReferralStep:
    return ReferralStep(today, "booked", _keys(_open_referral(chart, today)), by=_ahead(appointment, today))


def mark_seen(chart: Chart, today: date, seen: date) -> ReferralStep:
    """Record a specialist's visit. It closes what had been found by then, or renews the specialist's care."""
    if seen > today:
        raise RefusedError(f"{seen} is in the future. A visit that is still to come is booked, not seen.")
    if chart.patient.birth_date and seen < chart.patient.birth_date:
        raise RefusedError(f"{seen} is before the birth date. Check the year.")
    state = patient_state(chart, today)
    if not state.referral and "specialist_care" in state.circumstances:
        return ReferralStep(seen, "seen")
    causes = _open_referral(chart, today).causes
    found_by_then = tuple(cause.key for cause in causes if (cause.finding.start or seen) <= seen)
    if not found_by_then:
        oldest = min(causes, key=lambda cause: cause.opened)
        first = oldest.finding.period.spelled if oldest.finding.period else oldest.opened
        raise RefusedError(f"A visit on {seen} came before the finding of {first}, so it cannot close its referral.")
    return ReferralStep(seen, "seen", found_by_then)


def close_referral(chart: Chart, today: date, reason: str) -> ReferralStep:
    return ReferralStep(today, "closed", _keys(_open_referral(chart, today)), _stated(reason))


def set_own_date(chart: Chart, today: date, due: date, reason: str) -> Decision:
    _check_alive(chart, today)
    state = patient_state(chart, today)
    if state.is_an_emergency and due > today:
        raise RefusedError("Sudden symptoms need same-day care. If they do not, close the referral with the reason.")
    return Decision(today, _stated(reason), _ahead(due, today), findings=tuple(sorted(state.findings)))


def mark_long_standing(chart: Chart, today: date, eyes: Sequence[Eye], reason: str) -> Decision:
    """Record that poor sight is known and explained. That closes its referral, and no other."""
    state = patient_state(chart, today)
    for eye in eyes:
        if not any(name.startswith(eye) and name in state.entries for name in SIGHT):
            raise RefusedError(f"No acuity or visual field of the {eye} eye is on record. Save one first.")
    for cause in state.referral.causes if state.referral else ():
        if cause.finding.rule.endswith("drop") and eye_of_cause(cause) in eyes:
            raise RefusedError(
                f"This loss is new. {cause.finding.reason} If it is explained, close the referral first."
            )
    return Decision(today, _stated(reason), long_standing=tuple(eyes), findings=tuple(sorted(state.findings)))


def _open_referral(chart: Chart, today: date) -> Referral:
    if referral := patient_state(chart, today).referral:
        return referral
    raise RefusedError(f"Patient {chart.patient.id} has no open referral.")


def _keys(referral: Referral) -> tuple[str, ...]:
    return tuple(cause.key for cause in referral.causes)


def _stated(reason: str) -> str:
    if not reason.strip():
        raise RefusedError("Give the reason. It is kept on record, with your name.")
    return reason.strip()


def _ahead(day: date, today: date) -> date:
    if day < today:
        raise RefusedError(f"{day} has passed. Give today or a later day.")
    if day > interval_end(today, LONGEST_WAIT_MONTHS):
        raise RefusedError(f"{day} is more than {LONGEST_WAIT_MONTHS} months away. Check the year.")
    return day


def _check_alive(chart: Chart, today: date) -> None:
    if patient_state(chart, today).yes("deceased"):
        raise RefusedError(f"Patient {chart.patient.id} is recorded as deceased. If that is wrong, correct it first.")
