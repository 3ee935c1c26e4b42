"""Starting the app."""

import gc
import sys

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from retinatriage import __version__
from retinatriage_resources import RESOURCES

SWITCH_SECONDS = 0.001
"""How long the window's thread waits for a worker to yield the interpreter. One repaint asks for it dozens of times."""


def application() -> QApplication:
    sys.setswitchinterval(SWITCH_SECONDS)
    # `setStyle` would first make Python types of QStyle's many enums, which holds up the launch.
    arguments = ["retinatriage", "-style", "Fusion"]
    app = existing if isinstance(existing := QApplication.instance(), QApplication) else QApplication(arguments)
    app.setApplicationName("Retina Triage")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("retinatriage")
    # Qt's own dialogs would look through hundreds of the desktop's folders for each icon, and freeze the window.
    QIcon.setThemeSearchPaths([":/icons"])
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.png")))
    return app


def main() -> int:
    # Imports leave no garbage worth looking for, and the window's own collector soon takes over.
    gc.disable()
    from retinatriage_gui import crashes
    from retinatriage_gui.window import Window

    app = application()
    crashes.report_unexpected_errors()
    window = Window()
    window.show_on_screen()
    return app.exec()
