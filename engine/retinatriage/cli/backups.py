"""`retinatriage backup` and `retinatriage restore`."""

import sys
from pathlib import Path

import click

from retinatriage.cli.unlocking import at_terminal, unlock, with_secret
from retinatriage.errors import RefusedError
from retinatriage.paths import home
from retinatriage.records.backups import restoring
from retinatriage.records.backups.background import back_up_when_rested
from retinatriage.records.backups.report_text import UNREAD, outcome_lines, preview_lines
from retinatriage.records.backups.status import backup_status, list_backups
from retinatriage.records.folder import local_time

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=_FOLDER, required=False)
@click.option("--second-folder", type=_FOLDER, help="From now on, copy backups here too: a USB drive or a share.")
@click.option("--background", is_flag=True, hidden=True, help="Follows a command that saved; the key is on the input.")
def backup(folder: Path | None, second_folder: Path | None, background: bool) -> None:
    """Write an encrypted, verified backup to FOLDER, or else to the usual places, and print its path."""
    if background:
        back_up_when_rested(sys.stdin.read())
        return
    with unlock(create=False) as history:
        if second_folder:
            history.backups.set_second_folder(second_folder)
        made = history.backups.make(folder).path
    click.echo(made)
    if folder and not second_folder:
        return
    if not folder and not made.is_relative_to(home()):
        click.echo(
            "The data folder’s disk is full or read-only, so this backup is only in the second folder.", err=True
        )
        return
    status = backup_status()
    if status.problem:
        raise RefusedError(f"{status.problem} It was last written: {local_time(status.second_written)}.")
    if status.has_second_place:
        click.echo(f"Copied to {status.second_folder}.", err=True)
    else:
        click.echo("This backup would be lost with the computer. Name a drive with --second-folder.", err=True)


class _DryRunEndedError(Exception):
    """Calls a restore off once it has been described."""


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option(
    "--keep-newer/--discard-newer",
    default=None,
    help="What becomes of records that the backup lacks. A terminal asks; a script keeps those of a damaged history.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be discarded.")
def restore(file: Path | None, keep_newer: bool | None, dry_run: bool) -> None:
    """Put the backup FILE in the history's place, keeping what was there. With no FILE, list the backups."""

    def decide(report: restoring.RestoreReport) -> bool:
        if dry_run:
            click.echo("\n".join(preview_lines(report)))
            raise _DryRunEndedError
        if keep_newer and report.unread:
            raise RefusedError(f"{UNREAD} Give today’s passphrase or recovery key. Nothing was changed.")
        if keep_newer is not None:
            return keep_newer
        if at_terminal() and (report.newer or report.unread):
            click.echo("\n".join(preview_lines(report)), err=True)
            if report.unread:
                return not click.confirm("Set it aside, and restore?", abort=True, err=True)
            return click.confirm("Keep these newer changes?", default=True, err=True)
        return restoring.keep_if_damaged(report)

    if file is None:
        _list()
        return
    try:
        report = with_secret(lambda secret: restoring.restore_backup(file, secret, decide))
    except _DryRunEndedError:
        click.echo("Nothing was restored.", err=True)
        return
    click.echo("\n".join([f"Restored {file}.", *outcome_lines(report)]))
    if report.replaced:
        if report.newer and not report.kept_newer:
            click.echo(f'To bring that back: retinatriage restore --keep-newer "{report.replaced}"')
        click.echo(f"The history that it replaced is kept. To go back, restore {report.replaced}")


@click.command()
def salvage() -> None:
    """Repair a damaged history: keep every readable record, and take the rest from the newest undamaged backup."""
    if not (report := with_secret(restoring.salvage)):
        click.echo("The history is not damaged. Nothing was changed.")
        return
    source = f"with {report.backup}" if report.backup else "without a backup"
    click.echo("\n".join([f"Salvaged the history, {source}.", *outcome_lines(report)]))
    if report.replaced:
        click.echo(f"The damaged file is kept as {report.replaced}")


def _list() -> None:
    if not (backups := list_backups()):
        raise RefusedError("This computer knows of no backups. Name the file: retinatriage restore FILE.")
    click.echo("\n".join(f"{local_time(found.time)}  {found.path}" for found in backups))
    click.echo("Nothing was restored. Choose one: retinatriage restore FILE", err=True)
