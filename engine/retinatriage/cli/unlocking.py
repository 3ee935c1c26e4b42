"""How commands come by the key: RETINATRIAGE_PASSPHRASE, the credential store, or a question at the terminal."""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

import click

from retinatriage.errors import RefusedError
from retinatriage.paths import PASSPHRASE_VARIABLE
from retinatriage.records.backups.background import back_up_after_command
from retinatriage.records.clock import doubt_about_date
from retinatriage.records.database import damaged
from retinatriage.records.errors import NeedsKeyError, NeedsSetUpError, WrongKeyError
from retinatriage.records.history import History
from retinatriage.records.opening import new_recovery_key, open_history, set_up, set_up_needs_passphrase
from retinatriage.records.vault.access import check_typed_back

T = TypeVar("T")


def at_terminal() -> bool:
    # Windows calls its null device a terminal, so input alone does not tell.
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def with_secret(attempt: Callable[[str | None], T]) -> T:
    try:
        return attempt(os.environ.get(PASSPHRASE_VARIABLE))
    except WrongKeyError as error:
        raise RefusedError(f"{PASSPHRASE_VARIABLE}: {error}") from error
    except NeedsKeyError as error:
        if not at_terminal():
            raise RefusedError(f"{error} Put it in {PASSPHRASE_VARIABLE}, or run this at a terminal.") from error
        click.echo(error, err=True)
        question = "Passphrase or recovery key" if error.takes_passphrase else "Recovery key"
        return attempt(click.prompt(question, hide_input=True, err=True))


def unlock(create: bool) -> History:
    try:
        return with_secret(open_history)
    except NeedsSetUpError as error:
        if not create:
            raise
        if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
            return set_up(passphrase=passphrase)
        if not at_terminal():
            fix = f"Put a passphrase in {PASSPHRASE_VARIABLE}, or save once in the window or at a terminal."
            raise RefusedError(f"The encrypted history is not set up yet. {fix}") from error
    recovery_key = new_recovery_key()
    check_typed_back(recovery_key, show_and_ask_back(recovery_key))
    if not set_up_needs_passphrase():
        try:
            return set_up(recovery_key)
        except NeedsKeyError as error:
            click.echo(error, err=True)
    return set_up(recovery_key, ask_new_passphrase())


def question_date(history: History) -> None:
    """Ask about a date that the history contradicts. A script is only warned: refusing could lose an emergency."""
    if not (doubt := doubt_about_date(history.store)):
        return
    click.echo(doubt, err=True)
    if at_terminal() and not click.confirm("Is today’s date right?", err=True):
        raise RefusedError("Nothing was saved. Set this computer’s clock, and try again.")


def after_command(history: History, saved: bool) -> str:
    """See to it that the command's changes reach a backup. Return a warning for the user, if there is one."""
    if history.store.is_damaged:
        return str(damaged(history.store.path, "is damaged, and takes no more saves"))
    if not (saved or history.backups.is_behind()):
        return ""
    problem = back_up_after_command(history).problem or ""
    return f"Saved. {problem}" if saved and problem else problem


def show_and_ask_back(recovery_key: str) -> str:
    click.echo(
        f"The history is encrypted. Its recovery key is\n\n    {recovery_key}\n\n"
        "Keep it away from this computer. It opens the history and its backups if the computer or the passphrase is "
        "lost.",
        err=True,
    )
    return str(click.prompt("Type it from your copy", err=True))


def ask_new_passphrase() -> str:
    return str(click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True))
