"""`retinatriage records`: looking after the history from a terminal or a script."""

from datetime import date
from functools import partial
from pathlib import Path

import click

from retinatriage.care.result import ModelVersion
from retinatriage.cli.arguments import FILE
from retinatriage.cli.history import describe, unlocked_history, who
from retinatriage.cli.output import echo_json, json_option
from retinatriage.cli.unlocking import ask_new_passphrase, at_terminal, question_date, show_and_ask_back
from retinatriage.errors import RefusedError
from retinatriage.records.folder import local_time
from retinatriage.records.opening import new_recovery_key
from retinatriage.records.vault.access import check_typed_back
from retinatriage.records.vault.keys import check_passphrase

_yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.group()
def records() -> None:
    """Search, export, merge, archive or erase patients; read the audit trail; look after the keys."""


@records.command()
@click.argument("text", nargs=-1)
@json_option
def search(text: tuple[str, ...], as_json: bool) -> None:
    """Find up to 20 patients by parts of the ID or name. With no TEXT, the most recent."""
    with unlocked_history(create=False) as history:
        found = history.patients.search(" ".join(text))
    if as_json:
        echo_json(found)
    else:
        for patient in found:
            click.echo(f"{patient.id}\t{patient.name}\t{patient.birth_date or ''}")


@records.command()
@click.argument("patient_id", metavar="[ID]", required=False)
@click.option("--out", required=True, type=FILE, help="The JSON file to write.")
def export(patient_id: str | None, out: Path) -> None:
    """Write all that is held about one patient, or about everyone. The file is not encrypted."""
    with unlocked_history(create=False) as history:
        click.echo(f"Patients written to {out}: {history.export(out, patient_id)}. The file is not encrypted.")


@records.command()
@click.option("--out", required=True, type=FILE, help="A .csv or .xlsx file.")
def eyes(out: Path) -> None:
    """Write each graded eye with its vision tests, as a table for `train`. The file is not encrypted."""
    from retinatriage.validation.graded_eyes import export_graded_eyes

    with unlocked_history(create=False) as history:
        click.echo(f"Eyes written to {out}: {export_graded_eyes(history, out)}. The file is not encrypted.")


@records.command()
@click.argument("duplicate")
@click.argument("kept")
@_yes_option
def merge(duplicate: str, kept: str, yes: bool) -> None:
    """Move all of patient DUPLICATE to patient KEPT."""
    with unlocked_history(create=False) as history:
        _confirm(f"Merge {who(history.patients.get(duplicate))} into {who(history.patients.get(kept))}?", yes)
        click.echo(f"Both IDs now lead to {history.patients.merge(duplicate, kept).id}.")


@records.command()
@click.option("--same", type=int, multiple=True, metavar="NUMBER", help="This check's two are one person.")
@click.option("--different", type=int, multiple=True, metavar="NUMBER", help="They are two people.")
def identities(same: tuple[int, ...], different: tuple[int, ...]) -> None:
    """List the identities that imports have left to check, or answer some. Joining two patients cannot be undone."""
    with unlocked_history(create=False) as history:
        for numbers, same_person in ((same, True), (different, False)):
            if numbers:
                history.register.answer(numbers, same_person)
        checks = history.register.identity_checks()
    click.echo("\n".join(f"{check.number}\t{check.text}" for check in checks) or "No identity is left to check.")


@records.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--missing", is_flag=True, help="All who are missing from the latest list.")
def archive(ids: tuple[str, ...], missing: bool) -> None:
    """Take patients off the calls until a list or a visit brings them back. Anyone with an open referral stays."""
    from retinatriage.programme.stages import may_be_archived

    if not (ids or missing):
        raise RefusedError("Give the patients' IDs, or --missing.")
    with unlocked_history(create=False) as history:
        question_date(history)
        chosen, today = list(dict.fromkeys([*ids, *(history.register.missing() if missing else ())])), date.today()
        count = history.register.archive(chosen, today, partial(may_be_archived, today=today))
    click.echo(f"Archived: {count:,}. Kept for an open referral: {len(chosen) - count:,}.")
    if ids and not count:
        raise RefusedError("A patient with an open referral cannot be archived. Record the specialist's visit first.")


@records.command()
@click.argument("patient_id", metavar="ID")
@_yes_option
def erase(patient_id: str, yes: bool) -> None:
    """Remove a patient for good, and say which backups still hold them."""
    with unlocked_history(create=False) as history:
        patient = history.patients.get(patient_id)
        _confirm(f"Erase {who(patient)}?", yes)
        erasure = history.erase(patient_id)
    click.echo(f"Erased {patient.id}.")
    for heading, paths in (("Still in", erasure.still_in), ("Could not check", erasure.unchecked)):
        for path in paths:
            click.echo(f"{heading}: {path}")


@records.command()
@click.argument("patient_id", metavar="[ID]", required=False)
@json_option
def audit(patient_id: str | None, as_json: bool) -> None:
    """Show who did what, newest first."""
    with unlocked_history(create=False) as history:
        events = history.audit_trail(patient_id, limit=-1)
    if as_json:
        echo_json(events)
    else:
        for event in events:
            fields = local_time(event.time), event.account, event.action, event.patient_id or "", event.detail
            click.echo("\t".join(fields))


@records.command()
@click.argument("model", nargs=2, required=False, metavar="[MODEL VERSION]")
def results(model: tuple[str, str] | None) -> None:
    """List every result that a model version made. With none named, count the results of each."""
    with unlocked_history(create=False) as history:
        if not model:
            for version, count in history.model_versions().items():
                click.echo(f"{version.id}\t{version.version}\t{count}")
            return
        if ModelVersion(*model) not in history.model_versions():
            raise RefusedError(
                f"No result is from {' '.join(model)}. `retinatriage records results` lists the versions."
            )
        before = None
        while page := history.results_by(ModelVersion(*model), before):
            for record in page:
                retired = "\tcorrected or withdrawn" if record.retired else ""
                click.echo(f"{record.patient_id}\t{record.content.date}\t{describe(record.content)}{retired}")
            before = page[-1].number


@records.command()
def recovery_key() -> None:
    """Show the recovery key."""
    with unlocked_history(create=False) as history:
        key = history.access.reveal_recovery_key()
        if at_terminal() and not history.access.recovery_key_kept:
            history.access.confirm_recovery_key(show_and_ask_back(key))
        else:
            click.echo(key)


@records.command()
def passphrase() -> None:
    """Set or change the passphrase. A change brings a new recovery key, and needs every window closed."""
    with unlocked_history(create=False) as history:
        new_passphrase = ask_new_passphrase()
        check_passphrase(new_passphrase)
        if not history.access.passphrase_changes_key:
            history.access.set_passphrase(new_passphrase)
            click.echo("Set. The recovery key stays the same.")
            return
        kept_key = None
        if at_terminal():
            click.echo("A new passphrase needs a new recovery key.", err=True)
            kept_key = new_recovery_key()
            check_typed_back(kept_key, show_and_ask_back(kept_key))
        history.access.set_passphrase(new_passphrase, kept_key)
        click.echo("Changed. The old passphrase and the old recovery key now open only the earlier backups.")
        if not kept_key:  # Not printed here, since a script's output may be logged.
            click.echo("There is a new recovery key. Run `retinatriage records recovery-key`, and keep it.")


def _confirm(question: str, yes: bool) -> None:
    if not (yes or (at_terminal() and click.confirm(f"{question} This cannot be undone.", err=True))):
        raise RefusedError("Nothing was changed. This cannot be undone: add --yes to go ahead.")
