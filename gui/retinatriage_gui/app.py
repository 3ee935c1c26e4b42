"""Starting the app."""

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from retinatriage import __version__
from retinatriage_gui import crashes
from retinatriage_gui.window import Window
from retinatriage_resources import RESOURCES


def application() -> QApplication:
    app = existing if isinstance(existing := QApplication.instance(), QApplication) else QApplication(["retinatriage"])
    app.setApplicationName("Retina Triage")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("retinatriage")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.png")))
    app.setStyle("Fusion")
    return app


def main() -> int:
    app = application()
    crashes.report_unexpected_errors()
    window = Window()
    window.show_on_screen()
    return app.exec()
