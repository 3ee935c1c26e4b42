"""Messages and questions, in plain text."""

import sys
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

_folders = [QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)]
"""The last is where a file dialog starts. Qt's choice is the working folder, which may be the app's own."""


def tell(parent: QWidget | None, title: str, text: str) -> None:
    _box(parent, title, text, QMessageBox.StandardButton.Ok).exec()


def confirm(parent: QWidget | None, title: str, text: str, yes: str) -> bool:
    """Enter and Escape both cancel, since `yes` is the step that loses something."""
    box = _box(parent, title, text, QMessageBox.StandardButton.Cancel)
    accept = box.addButton(yes, QMessageBox.ButtonRole.DestructiveRole)
    box.exec()
    return box.clickedButton() is accept


def advise(parent: QWidget | None, title: str, text: str, advised: str, other: str) -> bool | None:
    """Tell whether the `advised` step, which Enter takes, was chosen over the `other`. Escape gives `None`."""
    box = _box(parent, title, text, QMessageBox.StandardButton.Cancel)
    accept = box.addButton(advised, QMessageBox.ButtonRole.AcceptRole)
    decline = box.addButton(other, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(accept)
    box.exec()
    chosen = box.clickedButton()
    return chosen is accept if chosen in (accept, decline) else None


def file_to_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    """`kinds` is a Qt name filter, such as "Model packs (*.rtpack)"."""
    chosen, _ = QFileDialog.getOpenFileName(parent, title, _folders[-1], kinds)
    return _remembered(chosen) if chosen else None


def file_to_write(parent: QWidget, title: str, name: str) -> Path | None:
    """`name` is the one proposed, and its ending is the default."""
    ending = Path(name).suffix[1:]
    dialog = QFileDialog(parent, title, str(Path(_folders[-1], name)), f"{ending.upper()} files (*.{ending})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(ending)
    dialog.finished.connect(dialog.deleteLater)
    return _remembered(dialog.selectedFiles()[0]) if dialog.exec() else None


def _remembered(chosen: str) -> Path:
    _folders[1:] = [str(Path(chosen).parent)]
    return Path(chosen)


def _box(parent: QWidget | None, title: str, text: str, default: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", default, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    # macOS shows no title on a message box.
    box.setText(f"{title}\n\n{text}" if sys.platform == "darwin" else text)
    box.setDefaultButton(default)
    box.finished.connect(box.deleteLater)
    return box
