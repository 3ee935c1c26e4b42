"""`retinatriage letters`."""

from datetime import date
from pathlib import Path

import click

from retinatriage.cli.arguments import FILE
from retinatriage.cli.clinic import change_letterhead
from retinatriage.cli.history import unlocked_history
from retinatriage.cli.output import echo_json, json_option
from retinatriage.cli.unlocking import question_date
from retinatriage.errors import RefusedError
from retinatriage.exchange.lists.writing import SEPARATORS
from retinatriage.files import check_output
from retinatriage.programme.capacity import this_week
from retinatriage.programme.letters.batch import Batch, Paper, check_letterhead, log_sent, prepare
from retinatriage.programme.letters.mail_merge import write_table
from retinatriage.programme.letters.templates import KINDS
from retinatriage.programme.worklist import Worklist
from retinatriage.records.patients import number_of
from retinatriage.records.plans import View
from retinatriage.settings import load_settings


@click.command()
@click.argument("kind", type=click.Choice([*KINDS, "call-sheet"]))
@click.argument("patient_ids", metavar="[ID]...", nargs=-1)
@click.option("--out", type=FILE, help="A .pdf, or a .csv, .tsv or .xlsx for a mail merge. Without it, only count.")
@click.option(
    "--queue",
    type=click.Choice(["week", "screening", "referrals"]),
    help="Only this week's calls, all screening calls, or the referrals to chase.",
)
@click.option("--again", is_flag=True, help="Also those who have just had this letter.")
@click.option(
    "--clinic-name", "name", metavar="TEXT", help="Kept, with the next two, as `retinatriage clinic` keeps them."
)
@click.option("--clinic-address", "address", metavar="TEXT")
@click.option("--clinic-phone", "phone", metavar="TEXT")
@json_option
def letters(
    kind: Paper,
    patient_ids: tuple[str, ...],
    out: Path | None,
    queue: str | None,
    again: bool,
    as_json: bool,
    **details: str | None,
) -> None:
    """Write a letter to each patient whom it fits, or to those named, and log it. The file is not encrypted.

    A `referral` goes to the patient. `specialist` is the referral itself, and marks it as sent.
    """
    if out:
        check_output(out)
        if out.suffix.lower() not in (".pdf", ".xlsx", *SEPARATORS):
            raise RefusedError(f"{out.name} must end in .pdf, .csv, .tsv or .xlsx.")
    _keep_letterhead(kind, details)
    with unlocked_history(create=False) as history:
        if out:
            question_date(history)
        worklist = Worklist(history, load_settings(), date.today())
        batch = prepare(worklist, _view(worklist, queue, patient_ids), kind, again)
        outcome = ""
        if out and batch:
            _write(out, batch)
            logged = log_sent(history, batch, out.suffix[1:].upper())
            outcome = f"Written to {out}, which is not encrypted. {logged}"
    _report(batch, outcome, as_json)


def _keep_letterhead(kind: Paper, details: dict[str, str | None]) -> None:
    letterhead = change_letterhead(**details)
    if kind != "call-sheet":
        try:
            check_letterhead(letterhead)
        except RefusedError as error:
            raise RefusedError(f"{error} Give --clinic-name, --clinic-address and --clinic-phone once.") from None


def _view(worklist: Worklist, queue: str | None, patient_ids: tuple[str, ...]) -> View:
    with worklist.history.store.reading() as db:
        patients = tuple(number_of(db, each) for each in patient_ids) or None
    if queue == "week":
        return View(queue="screening", most=this_week(worklist).free, patients=patients)
    return View(queue=queue or "", patients=patients)


def _write(path: Path, batch: Batch) -> None:
    if path.suffix.lower() != ".pdf":
        write_table(path, batch)
        return
    from retinatriage.programme.letters.layout import lay_out, write_pdf  # Only a PDF needs matplotlib.

    write_pdf(path, lay_out(batch))


def _report(batch: Batch, outcome: str, as_json: bool) -> None:
    if as_json:
        echo_json(
            {
                "patients": len(batch),
                "written": bool(outcome),
                "fall_back_to_english": batch.in_english.total(),
                "without_address": batch.without_address,
                "left_out": [each._asdict() for each in batch.left_out],
            }
        )
        return
    click.echo("\n".join(batch.in_words()))
    click.echo(outcome or f"Nothing was written or logged.{' Give --out FILE to do both.' if batch else ''}")
