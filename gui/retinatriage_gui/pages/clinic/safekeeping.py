"""Backups, keys and the export of everything."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from retinatriage.paths import home
from retinatriage.records.backups.status import BackupStatus, backup_status
from retinatriage.records.folder import local_time
from retinatriage_gui.context import Context
from retinatriage_gui.pages.clinic.keys import change_passphrase, show_recovery_key
from retinatriage_gui.pages.clinic.reminder import DAMAGED, KEY_NOT_KEPT, NO_HISTORY, NO_SECOND_PLACE
from retinatriage_gui.safety.export import export, export_eyes
from retinatriage_gui.widgets.parts import STRETCH, Item, button, column, frame, label, row, say


class Safekeeping(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._access = access = context.history
        self.where, self.status = label(role="muted", wrap=True), label(wrap=True)
        self.problem, self.advice = label(role="error", wrap=True), label(role="warning", wrap=True)
        self.key_advice = label(role="warning", wrap=True)
        self.set_up = button("Set up…", lambda: access.run(lambda _: None, create=True), "primary")
        self.back_up = button("Back up now", self._once_open(self._back_up))
        self.second = button("Add a backup drive…", self._once_open(lambda: access.backups.ask_second_folder(self)))
        self.restore = button("Restore…", access.restore)
        self.passphrase = button("Passphrase…", lambda: change_passphrase(self, access))
        self.recovery_key = button("Show the recovery key…", lambda: show_recovery_key(self, access))
        self.export = button("Export all patients…", self._once_open(lambda: export(self.export, access)))
        self.export_eyes = button("Export graded eyes…", self._once_open(lambda: export_eyes(self.export_eyes, access)))
        for line in (self.where, self.status, self.problem):
            line.setMinimumWidth(1)  # A long path must not widen the window.
        backups = row(self.set_up, self.back_up, self.second, self.restore, STRETCH)
        keys = "The recovery key opens the history and all of its backups, on any computer."
        exports = "Every patient’s whole record as JSON, or graded eyes as a table. Neither file is encrypted."
        keys_row = row(self.passphrase, self.recovery_key, STRETCH)
        self._with_history = frame(
            column(
                _section("Keys", label(keys, wrap=True), self.key_advice, keys_row),
                _section("Export", label(exports, wrap=True), row(self.export, self.export_eyes, STRETCH)),
                gap=20,
            )
        )
        heading = column(label("Backups and keys", "title"), self.where, gap=2)
        first = _section("Backups", self.status, self.problem, self.advice, backups)
        self.setLayout(column(heading, first, self._with_history, STRETCH, gap=20, margins=(20, 16)))
        self._show(BackupStatus())
        access.changed.connect(self._refresh)
        access.backups.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._access.peek(lambda _: None)
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._access.worker.run(backup_status, self._show)

    def _show(self, status: BackupStatus) -> None:
        absent = self._access.state == "not set up yet"
        self.where.setText(f"Data folder: {home()}")
        lines = [f"On this computer: last written {local_time(status.written)}."]
        if status.second_folder:
            lines.append(f"In {status.second_folder}: last written {local_time(status.second_written)}.")
        self.status.setText(NO_HISTORY if absent else "\n".join(lines))
        say(self.problem, DAMAGED if self._access.session.is_damaged else status.problem or "")
        say(self.advice, "" if absent or status.has_second_place else NO_SECOND_PLACE)
        say(self.key_advice, "" if self._access.recovery_key_kept else KEY_NOT_KEPT)
        self.second.setText("Change the backup drive…" if status.second_folder else "Add a backup drive…")
        self.set_up.setVisible(absent)
        self.back_up.setVisible(not absent)
        self.second.setVisible(not absent)
        self._with_history.setVisible(not absent)

    def _once_open(self, step: Callable[[], object]) -> Callable[[], None]:
        return lambda: self._access.run(lambda _: None, lambda _: step())

    def _back_up(self) -> None:
        def ended(error: Exception | None) -> None:
            self.back_up.setText("Back up now")
            if error:
                raise error

        if self.back_up.text() == "Back up now":
            self.back_up.setText("Backing up…")
            self._access.backups.back_up_now(ended)


def _section(heading: str, *items: Item) -> QLayout:
    return column(label(heading, "heading"), *items, gap=6)
