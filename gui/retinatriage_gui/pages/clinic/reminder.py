"""The button in the window's bar that names the next step towards a safe history, and the question on closing."""

import os
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from retinatriage.paths import DATABASE, PASSPHRASE_VARIABLE, home
from retinatriage_gui.context import Context
from retinatriage_gui.widgets.dialogs import advise
from retinatriage_gui.widgets.parts import set_role

KEY_NOT_KEPT = (
    "Nobody has kept a copy of the recovery key yet. If this computer or its passphrase is lost, nothing else can open"
    " the saved patients or their backups."
)
NO_SECOND_PLACE = "Every backup is on this computer’s own disk, and would be lost with it."
DAMAGED = "The history is damaged, and nothing can be saved. Restore… repairs it and keeps every readable record."
NO_HISTORY = "Nothing is saved on this computer yet. If it replaces another, restore that one’s backup first."


class _Step(NamedTuple):
    caption: str
    why: str
    take: Callable[[], object]


class Reminder(QPushButton):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent)
        self._context, self._access = context, context.history
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click must not take the cursor out of the form.
        self.clicked.connect(self._take_step)
        self._access.changed.connect(self._refresh)
        self._refresh()

    def may_close(self) -> bool:
        """Offer the step that would keep the history from being lost. An unattended window asks nothing."""
        is_unsafe = self._access.reminder in ("recovery key not kept", "no second backup")
        if not is_unsafe or os.environ.get(PASSPHRASE_VARIABLE) or not (step := self._step()):
            return True
        # Whoever finds the window locked must not be shown the recovery key.
        is_locked = self._access.state == "locked"
        advised = "Go back and unlock" if is_locked else step.caption
        accepted = advise(self.window(), "Before you close", step.why, advised, "Close anyway")
        if accepted and not is_locked:
            step.take()
        return accepted is False

    def _step(self) -> _Step | None:
        access = self._access
        match access.reminder:
            case "history damaged":
                return _Step("Repair the history…", DAMAGED, access.restore)
            case "backup failed":
                problem = access.backups.status and access.backups.status.problem
                return _Step("Backup failed…", problem or "", self._open_backups)
            case "recovery key not kept":
                return _Step("Keep the recovery key…", KEY_NOT_KEPT, self._show_recovery_key)
            case "no second backup":
                return _Step("Add a backup drive…", NO_SECOND_PLACE, self._ask_second_folder)
        has_file = os.path.exists(home() / DATABASE)  # noqa: PTH110  Path.exists raises in an unreadable folder.
        if access.state in ("not opened yet", "not set up yet") and not has_file:
            return _Step("Restore a backup…", NO_HISTORY, access.restore)
        return None

    def _refresh(self) -> None:
        step = self._step()
        if step:
            self.setText(step.caption)
            self.setToolTip(f"<p>{escape(step.why)}</p>")  # As markup it wraps, and a folder's name stays text.
            self.setAccessibleDescription(step.why)
            set_role(self, "reminder" if self._access.reminder else "link")
        # Last: a change of role on a widget that has been shown loads QStyle's enums, which holds up the launch.
        self.setVisible(step is not None)

    def _take_step(self) -> None:
        if step := self._step():
            step.take()

    def _open_backups(self) -> None:
        self._context.page_wanted.emit("Clinic")

    def _ask_second_folder(self) -> None:
        self._access.backups.ask_second_folder(self.window())

    def _show_recovery_key(self) -> None:
        from retinatriage_gui.pages.clinic.keys import show_recovery_key

        show_recovery_key(self.window(), self._access)
