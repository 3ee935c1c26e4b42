"""Writing one patient's record, everyone's, or the graded eyes to a file."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QPushButton

from retinatriage.words import counted
from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.widgets.dialogs import file_to_write, tell

if TYPE_CHECKING:
    from retinatriage.records.history import History


def export(pressed: QPushButton, access: HistoryAccess, patient_id: str | None = None) -> None:
    name = f"{'patient' if patient_id else 'all-patients'}-{date.today()}.json"
    _export(pressed, access, name, "patient", lambda history, path: history.export(path, patient_id))


def export_eyes(pressed: QPushButton, access: HistoryAccess) -> None:
    from retinatriage.validation.graded_eyes import export_graded_eyes

    _export(pressed, access, f"graded-eyes-{date.today()}.csv", "eye", export_graded_eyes)


def _export(
    pressed: QPushButton, access: HistoryAccess, name: str, noun: str, write: Callable[["History", Path], int]
) -> None:
    """Ask for a file and write it. The button that was `pressed` shows that the export is under way."""

    def ended() -> None:
        pressed.setText(caption)
        pressed.setEnabled(True)

    def written(count: int) -> None:
        ended()
        whom = counted(count, noun)
        tell(parent, "Exported", f"{path} holds {whom}.\n\nThe file is not encrypted: anyone who has it can read it.")

    parent, caption = pressed.window(), pressed.text()
    if path := file_to_write(parent, "Export, without encryption", name):
        pressed.setText("Exporting…")
        pressed.setEnabled(False)
        access.run_apart(lambda history: write(history, path), written, ended)
