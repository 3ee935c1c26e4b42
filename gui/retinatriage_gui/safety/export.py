"""Writing one patient's record, or everyone's, to a file."""

from datetime import date

from PySide6.QtWidgets import QPushButton

from retinatriage_gui.history_access import HistoryAccess
from retinatriage_gui.widgets.dialogs import file_to_write, tell


def export(pressed: QPushButton, access: HistoryAccess, patient_id: str | None = None) -> None:
    """The button that was `pressed` shows that the export is under way."""

    def ended() -> None:
        pressed.setText(caption)
        pressed.setEnabled(True)

    def written(count: int) -> None:
        ended()
        whom = "1 patient" if count == 1 else f"{count:,} patients"
        tell(parent, "Exported", f"{path} holds {whom}.\n\nThe file is not encrypted: anyone who has it can read it.")

    parent, caption = pressed.window(), pressed.text()
    name = f"{'patient' if patient_id else 'all-patients'}-{date.today()}.json"
    if path := file_to_write(parent, "Export, without encryption", name):
        pressed.setText("Exporting…")
        pressed.setEnabled(False)
        access.run_apart(lambda history: history.export(path, patient_id), written, ended)
