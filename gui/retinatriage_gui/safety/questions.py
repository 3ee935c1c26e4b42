"""What the user is asked on the way to an open history: to set it up, to unlock it or to restore it."""

import os
from collections.abc import Callable

from PySide6.QtWidgets import QDialog

from retinatriage.errors import RefusedError
from retinatriage.paths import PASSPHRASE_VARIABLE
from retinatriage.records.backups.report_text import outcome_lines
from retinatriage.records.backups.restoring import RestoreReport
from retinatriage.records.errors import NeedsKeyError, WrongKeyError
from retinatriage_gui.safety.access import Access
from retinatriage_gui.safety.backups import Restore
from retinatriage_gui.safety.keys import ChangePassphrase, SetUp, Unlock
from retinatriage_gui.widgets.dialogs import tell
from retinatriage_gui.widgets.parts import button

Ended = Callable[[], object]


def ask(access: Access, error: Exception, create: bool, ended: Ended) -> bool:
    """Ask the question that can resolve `error`, from opening the history, if there is one. `ended` follows it."""
    if access.session.state == "damaged":
        offer_restore(access, "The history is damaged or missing.").finished.connect(lambda: ended())
    elif isinstance(error, NeedsKeyError):
        _unlock(access, error, ended)
    elif access.session.state != "not set up yet":
        return False
    elif create:
        _set_up(access, ended)
    else:
        ended()
    return True


def offer_restore(access: Access, why: str = "") -> QDialog:
    def finished(accepted: int) -> None:
        access.backups.paused = False
        access.announce()
        if accepted:
            access.restored.emit()
            access.changed.emit()
            tell(access.window, "Restored", _outcome(dialog.report))
            _offer_passphrase(access)

    # A backup holds the history in use. On the backups' thread the list comes after any that is under way.
    access.backups.paused = True
    dialog = Restore(access.window, why, access.backups.worker, access.worker, access.session)
    dialog.finished.connect(finished)
    dialog.open()
    return dialog


def _outcome(report: RestoreReport | None) -> str:
    if not report:
        return "The history is not damaged. Nothing was changed."
    lines = ["The backup is restored." if report.backup else "The history is repaired.", *outcome_lines(report)]
    if report.replaced:
        lines.append("To go back, restore the “replaced” entry in the list of backups.")
    return "\n\n".join(lines)


def _offer_passphrase(access: Access) -> None:
    if access.session.history and access.session.needs_passphrase:
        ChangePassphrase(
            access.window, access, False, "On this computer, only the recovery key opens the history so far."
        ).open()


def _unlock(access: Access, error: NeedsKeyError, ended: Ended) -> None:
    def unlock(secret: str) -> None:
        """Open the history. A right key to a damaged file ends the question too."""
        try:
            access.session.open(secret)
        except RefusedError:
            if access.session.state != "damaged":
                raise

    def answered() -> None:
        if access.session.state == "damaged":
            ask(access, error, False, ended)
        else:
            ended()
            _offer_passphrase(access)

    why = "" if error.takes_passphrase else str(error)
    why = f"The passphrase in {PASSPHRASE_VARIABLE} is wrong." if isinstance(error, WrongKeyError) else why
    text = f"The patients’ history is locked. {why}".strip()
    dialog = Unlock(access.window, text, error.takes_passphrase, access.worker, unlock)
    dialog.finished.connect(answered)
    dialog.open()


def _set_up(access: Access, ended: Ended) -> None:
    """Create the history, asking at most for a passphrase. The recovery key and a second backup can wait."""

    def failed(error: Exception) -> None:
        if not isinstance(error, NeedsKeyError) or passphrase:
            ended()
            raise error
        dialog = SetUp(access.window, access.worker, access.session.set_up)
        instead = button(
            "Restore a backup instead…", lambda: offer_restore(access).accepted.connect(dialog.reject), "quiet"
        )
        dialog.add_aside(instead)
        dialog.finished.connect(lambda: ended())
        dialog.open()

    passphrase = os.environ.get(PASSPHRASE_VARIABLE) or None
    access.worker.run(lambda: access.session.set_up(passphrase), lambda _: ended(), failed)
