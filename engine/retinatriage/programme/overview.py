"""One patient's plan with their place in the programme, as a page or a command shows it."""

from datetime import date
from typing import NamedTuple

from retinatriage.care.plan import patient_state, plan
from retinatriage.care.record import Chart
from retinatriage.care.result import Action, Assessment
from retinatriage.care.rules import referral_deadline
from retinatriage.care.state import PatientState
from retinatriage.programme.stages import Standing, standing
from retinatriage.settings import Settings


class Overview(NamedTuple):
    chart: Chart
    state: PatientState
    plan: Assessment
    standing: Standing


def overview(chart: Chart, settings: Settings, today: date) -> Overview:
    state, planned = patient_state(chart, today), plan(chart, settings, today)
    return Overview(chart, state, planned, standing(chart, state, planned.action))


def stage_in_words(found: Overview) -> str:
    missing = f"Missing from the list since {found.chart.missing_since}" if found.chart.missing_since else ""
    return " · ".join(filter(None, (found.standing.stage.capitalize(), found.standing.prompt, missing)))


def what_to_say(state: PatientState, action: Action, stands: Standing) -> str:
    """Return an opening for a call. It quotes no risk and no finding, since anybody may answer the phone."""
    by = f"by {action.next_exam}" if action.next_exam and action.next_exam > state.today else "as soon as possible"
    if stands.stage == "excluded" and stands.queue:
        return f"Do not call ({stands.exclusion}). Ask whoever made the list what the result was, and record it."
    if stands.exclusion:
        referred = " The referral is still open: ask the patient’s clinician." if stands.stage == "referred" else ""
        return f"Do not call ({stands.exclusion}).{referred}"
    if state.is_an_emergency:
        return "“Your eye symptoms need to be checked today. Has an eye specialist seen you?”"
    if stands.stage == "referred" and stands.day and stands.day < state.today:
        return f"“Did the eye specialist see you on {stands.day}? If not, you need a new appointment {by}.”"
    if stands.stage == "referred" and stands.day and stands.day > max(referral_deadline(state), state.today):
        return f"“An eye specialist needs to see you {by}. Can you bring the visit of {stands.day} forward?”"
    if stands.stage == "referred" and stands.day:
        return f"“This is a reminder of your visit to the eye specialist on {stands.day}.”"
    if stands.stage == "referred":
        return f"“An eye specialist needs to see you {by}. Have you been seen, or do you have an appointment?”"
    if stands.stage == "booked" and stands.queue:
        return f"“Your eye exam is booked for {stands.day}, and it is due sooner. Can you come earlier?”"
    if stands.stage == "booked":
        return f"“This is a reminder of your eye exam{f' on {stands.day}' if stands.day else ''}.”"
    if stands.attended:
        return "Ask whoever did the exam for its result. The patient has attended."
    if stands.stage == "to contact":
        return "“Your diabetes eye check is due. It finds damage before you would notice it. When can you come?”"
    return f"No call is needed: {stands.stage}."
