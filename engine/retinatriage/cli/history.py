"""`retinatriage history`, and the way into the history for every command."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import click

from retinatriage.care import record_text, wording
from retinatriage.care.record import Chart, Patient
from retinatriage.care.result import Assessment
from retinatriage.cli.output import echo_json, json_option
from retinatriage.cli.unlocking import after_command, question_date, unlock
from retinatriage.plots.steps import percent
from retinatriage.records.history import History
from retinatriage.settings import load_settings


@contextmanager
def unlocked_history(create: bool) -> Iterator[History]:
    """Open the history for a command, and back up what it changes. `create` sets the history up if need be."""
    with unlock(create) as opened:
        if create:
            question_date(opened)
        yield opened
        if warning := after_command(opened, saved=create):
            click.echo(warning, err=True)


@click.command()
@click.argument("patient_id", metavar="ID")
@json_option
def history(patient_id: str, as_json: bool) -> None:
    """Show a patient's plan, and their records, oldest first."""
    with unlocked_history(create=False) as opened:
        if as_json:
            echo_json(opened.assessments_as_saved(patient_id))
            return
        chart = opened.chart(patient_id)
    echo_plan(chart)
    for record in chart.timeline:
        click.echo(f"\n{record.content.date}  {describe(record.content)}{' (corrected)' if record.corrects else ''}")
        if isinstance(record.content, Assessment):
            typed = ", ".join(f"{name} {entry.shown}" for name, entry in record.content.inputs.items())
            click.echo(f"{'':12}{typed}")


def echo_plan(chart: Chart) -> None:
    from retinatriage.programme.overview import overview, stage_in_words  # `assess` opens the history without it.

    found = overview(chart, load_settings(), date.today())
    action = found.plan.action
    click.echo(who(chart.patient))
    click.echo("\n  ".join((f"{action.level.upper()}: {action.text}", *action.reasons)))
    click.echo(f"Stage: {stage_in_words(found)}")


def who(patient: Patient) -> str:
    born = f"born {patient.birth_date}" if patient.birth_date else ""
    return ", ".join(filter(None, (patient.id, patient.name, born)))


def describe(content: object) -> str:
    if not isinstance(content, Assessment):
        return f"{record_text.kind(content)}: {record_text.summary(content)}"
    risks = [f"{estimate.label} {percent(estimate.risk)}" for estimate in content.present.values()] or ["no score"]
    return f"{'; '.join([content.action.level, *risks])} ({wording.models(content)})"
