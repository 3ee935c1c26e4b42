"""`retinatriage referral`, `plan` and `contact`: what people decide and do about one patient."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import click

from retinatriage.care import decisions
from retinatriage.care.record import Chart
from retinatriage.cli.arguments import FILE, date_option
from retinatriage.cli.history import echo_plan, unlocked_history
from retinatriage.cli.unlocking import question_date
from retinatriage.errors import RefusedError
from retinatriage.inputs.vision import EYES
from retinatriage.programme import contacts

Make = Callable[[Chart, date], Any]


@click.command()
@click.argument("patient_id", metavar="ID")
@click.option("--sent", is_flag=True, help="The referral has gone out.")
@date_option("--booked", "The specialist's visit is booked for this day.")
@date_option("--seen", "A specialist saw the patient on this day, which closes the referral.")
@click.option("--close", metavar="REASON", help="Close it without a specialist's visit.")
@click.option("--open", "reason", metavar="REASON", help="Refer the patient although no rule does.")
@click.option("--urgent", is_flag=True, help="With --open: within a week, in place of four.")
@click.option(
    "--letter", type=FILE, metavar="FILE.pdf", help="Write the referral letter, and mark the referral as sent."
)
@click.option("--to", metavar="TEXT", help="With --letter: the recipient. By default, the last one.")
@click.option("--note", metavar="TEXT", help="With --letter: what to tell the specialist beside the findings.")
@click.option("--clinician", metavar="TEXT", help="With --letter: who signs, in place of this login's clinician.")
def referral(
    patient_id: str,
    sent: bool,
    booked: date | None,
    seen: date | None,
    close: str | None,
    reason: str | None,
    urgent: bool,
    letter: Path | None,
    **for_the_letter: str | None,
) -> None:
    """Show a patient's referral, write its letter, or record one step of it."""
    steps: list[Make] = []
    if sent:
        steps.append(decisions.mark_sent)
    if booked:
        steps.append(lambda chart, today: decisions.mark_booked(chart, today, booked))
    if seen:
        steps.append(lambda chart, today: decisions.mark_seen(chart, today, seen))
    if close is not None:
        steps.append(lambda chart, today: decisions.close_referral(chart, today, close))
    if reason is not None:
        steps.append(lambda chart, today: decisions.refer(chart, today, reason, "urgent" if urgent else "refer"))
    if len(steps) > 1 or (urgent and reason is None):
        raise RefusedError("Give one of --sent, --booked, --seen, --close and --open. --urgent goes with --open.")
    if letter and ((steps and reason is None) or None not in (reason, for_the_letter["note"])):
        raise RefusedError("--letter marks the referral as sent by itself. It takes either --open or --note.")
    if letter:
        from retinatriage.cli.paper import write_referral_letter

        write_referral_letter(patient_id, letter, reason, urgent, **for_the_letter)
    elif any(text is not None for text in for_the_letter.values()):
        raise RefusedError("--to, --note and --clinician go with --letter FILE.pdf.")
    else:
        _record(patient_id, *steps)


@click.command("plan")
@click.argument("patient_id", metavar="ID")
@date_option("--due", "Your own date for the next exam, or for the specialist's visit.")
@click.option(
    "--long-standing", type=click.Choice([*EYES, "both"]), help="This eye's poor vision is known and explained."
)
@click.option("--reason", default="", help="Why. Both options need it.")
@click.option("--report", type=FILE, metavar="FILE.pdf", help="Write today's report, from the record alone.")
@click.option("--handout", type=FILE, metavar="FILE.pdf", help="Write the patient's handout.")
@click.option("--language", metavar="CODE", default="en", help="The handout's: en or es.")
def plan_(
    patient_id: str,
    due: date | None,
    long_standing: str | None,
    reason: str,
    report: Path | None,
    handout: Path | None,
    language: str,
) -> None:
    """Show or print a patient's plan, or overrule it until there is a new finding."""
    steps: list[Make] = []
    if long_standing:
        eyes = [eye for eye in EYES if long_standing in (eye, "both")]
        steps.append(lambda chart, today: decisions.mark_long_standing(chart, today, eyes, reason))
    if due:
        steps.append(lambda chart, today: decisions.set_own_date(chart, today, due, reason))
    if len(steps) > 1 or (reason and not steps):
        raise RefusedError("Give --reason with either --due or --long-standing.")
    if steps and (report or handout):
        raise RefusedError("Change the plan first, and then ask for --report or --handout.")
    if report or handout:
        from retinatriage.cli.paper import write_plan

        write_plan(patient_id, report, handout, language)
    else:
        _record(patient_id, *steps)


@click.command()
@click.argument("patient_id", metavar="ID")
@click.argument("outcome", type=click.Choice(contacts.OUTCOMES, case_sensitive=False), metavar="OUTCOME")
@date_option("--date", "The appointment, when to call back, or the last day of an exclusion.")
@click.option("--note", default="")
def contact(patient_id: str, outcome: str, date: date | None, note: str) -> None:
    """Log a contact: no answer, call back, booked, examined, missed, letter sent, to call; or exclude the patient:
    died, moved, hospice, declined, do not contact, under care elsewhere."""
    _record(patient_id, lambda chart, today: contacts.checked_for(chart, contacts.contact(today, outcome, note, date)))


def _record(patient_id: str, make: Make | None = None) -> None:
    """Add a record, if there is one to add, and show where the patient then stands."""
    today = date.today()
    with unlocked_history(create=False) as history:
        if make:
            question_date(history)
            history.add_records([patient_id], lambda chart: make(chart, today))
        chart = history.chart(patient_id, audited=not make)
    echo_plan(chart)
