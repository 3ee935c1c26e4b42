"""The dialogs that choose where backups go, and which one comes back."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from retinatriage.errors import RefusedError
from retinatriage.paths import BACKUP_SUFFIX, DATABASE, home
from retinatriage.records.backups.files import backups_in
from retinatriage.records.backups.report_text import preview_lines
from retinatriage.records.backups.restoring import RestoreReport
from retinatriage.records.backups.schedule import SECOND_FOLDER
from retinatriage.records.backups.status import list_backups
from retinatriage.records.errors import NeedsKeyError
from retinatriage.records.folder import local_time
from retinatriage.records.kinds import Backup
from retinatriage_gui.safety.history_session import HistorySession
from retinatriage_gui.widgets.dialogs import file_to_open
from retinatriage_gui.widgets.form_dialog import FormDialog, Line
from retinatriage_gui.widgets.listing import Listing
from retinatriage_gui.widgets.parts import button, label, say
from retinatriage_gui.worker import Worker


class SecondFolder(FormDialog):
    def __init__(self, parent: QWidget, worker: Worker, use: Callable[[Path], object]) -> None:
        """`use` runs on the worker's thread."""
        text = (
            "Backups on this computer would be lost with it. Choose a USB drive or a network share,"
            f" and each backup is also copied, encrypted, to a folder named “{SECOND_FOLDER}” there."
        )
        super().__init__(parent, "Add a backup drive", text, "Choose a folder…")
        self._worker, self._use = worker, use
        self.cancel.setText("Later")
        self.go.setFocus()

    def submit(self) -> None:
        if not (chosen := QFileDialog.getExistingDirectory(self, "A USB drive or share for backups")):
            raise RefusedError("No folder was chosen.")
        self.attempt(self._worker, lambda: self._use(Path(chosen)))


class _NeedsChoiceError(RefusedError):
    """Calls a restore off until the user has seen what it would discard."""

    def __init__(self, report: RestoreReport) -> None:
        super().__init__(" ".join(preview_lines(report)))
        self.report = report


class Restore(FormDialog):
    def __init__(self, parent: QWidget, why: str, lister: Worker, worker: Worker, session: HistorySession) -> None:
        """Nothing can be chosen until `lister` is free. The session's methods run on `worker`."""
        self._worker, self._session = worker, session
        self._previewed: Path | None = None
        self.report: RestoreReport | None = None
        self.backups: Listing[Path] = Listing("Backups", "Made", "Kind", "Where")
        self.backups.setFixedHeight(150)
        self.secret = Line("The backup’s passphrase or recovery key", secret=True)
        self.preview, self.keep_newer = label(role="warning", wrap=True), QCheckBox("Keep these newer changes")
        self.preview.setMinimumWidth(1)  # A long ID must not widen the dialog.
        self.keep_newer.setChecked(True)
        self.browse, self.salvage = button("Another file…", self._browse), button("Repair", self._salvage)
        self.salvage.setToolTip("Keep every readable record, and take the rest from the newest undamaged backup")
        text = "The backup takes the history’s place. What it replaces is set aside, never deleted."
        if session.is_damaged:
            text = "Every record that can still be read is kept, and the backup gives the rest."
        items = self.backups, self.secret, self.preview, self.keep_newer
        self._about = f"{why} {text}".strip()
        super().__init__(parent, "Restore a backup", self._about, "Restore", *items)
        self.add_aside(self.salvage)
        self.add_aside(self.browse)
        for later in (self.secret, self.preview, self.keep_newer):
            later.hide()
        self.salvage.setVisible(session.is_damaged)
        self.set_busy(True)
        lister.run(list_backups, self._list, self.failed)

    def submit(self) -> None:
        def decide(report: RestoreReport) -> bool:
            if previewed:
                return keep_newer
            if report.unread or (report.newer and not report.was_damaged):
                raise _NeedsChoiceError(report)
            return report.was_damaged

        if not (backup := self.backups.chosen()):
            raise RefusedError("Choose a backup.")
        secret = self.secret.text() or None
        previewed, keep_newer = backup == self._previewed, self.keep_newer.isChecked()
        self.attempt(self._worker, lambda: self._session.restore(backup, secret, decide), self._ended)

    def failed(self, error: Exception) -> None:
        if isinstance(error, _NeedsChoiceError):
            self._show_preview(error)
            return
        if isinstance(error, NeedsKeyError):
            self.secret.show()
            self.secret.ask_again()
        super().failed(error)

    def _show_preview(self, choice: _NeedsChoiceError) -> None:
        self.set_busy(False)
        self._previewed = choice.report.backup
        say(self.preview, str(choice))
        self.keep_newer.setVisible(bool(choice.report.newer))
        (self.keep_newer if choice.report.newer else self.go).setFocus()
        self.fit()

    def _salvage(self) -> None:
        if not self._busy:
            self.set_busy(True)
            secret = self.secret.text() or None
            self.attempt(self._worker, lambda: self._session.salvage(secret), self._ended)

    def _ended(self, report: RestoreReport | None) -> None:
        self.report = report

    def _list(self, backups: list[Backup]) -> None:
        def where(path: Path) -> str:
            return "This computer" if path.is_relative_to(home()) else str(path.parent)

        self.set_busy(False)
        self.backups.add_rows((one.path, (local_time(one.time), one.kind, where(one.path))) for one in backups)
        if backups:
            self.backups.choose(min(backups, key=lambda one: one.kind == "replaced").path)
            self.backups.setFocus()
        else:
            found = f"This computer knows of no backups. Look in “{SECOND_FOLDER}” on the clinic’s drive or share."
            self.text.setText(f"{self.text.text()}\n\n{found}")
            self.backups.hide()
            self.go.hide()
            self.browse.setText("Choose a file…")
            self.browse.setFocus()
            self.fit()

    def _browse(self) -> None:
        if path := file_to_open(self, "Choose a backup", f"Backups (*{BACKUP_SUFFIX} {DATABASE})"):
            made = next((local_time(one.time) for one in backups_in(path.parent) if one.path == path), "")
            self.backups.add_rows([(path, (made, "file", path.name))])
            self.backups.choose(path)
            self.text.setText(self._about)
            self.backups.show()
            self.go.show()
            self.go.setFocus()
            self.fit()
