"""The programs whose launch is timed. Each prints a line for each stage that it reaches, with the time.

Imports sit inside the functions, since they are what is being timed.
"""

import sys
import time

PATIENT = {
    "age": "58", "sex": "female", "diabetes_years": "12", "insulin": "yes", "hba1c": "8.4", "systolic_bp": "142",
    "hemoglobin": "12.6", "urine_acr": "45", "bun": "19",
}  # fmt: skip
REST_MS = 500
"""Memory is read this long after the waterfall, so that it includes any loading that follows."""


def reached(stage):
    print(stage, time.time(), flush=True)


def peak_kilobytes():
    """VmHWM, since Linux's `ru_maxrss` also counts the process that started this one."""
    from pathlib import Path

    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def finish():
    import os

    print("peak", peak_kilobytes(), flush=True)
    os._exit(0)


def type_a_key(app, field):
    from PySide6.QtCore import QEvent, Qt
    from PySide6.QtGui import QKeyEvent

    app.processEvents()
    app.sendEvent(field, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_7, Qt.KeyboardModifier.NoModifier, "7"))
    field.repaint()
    assert field.text() == "7"
    reached("typing")


def empty():
    from PySide6.QtWidgets import QApplication, QLineEdit

    app = QApplication([])
    field = QLineEdit()
    field.resize(1320, 800)
    field.show()
    type_a_key(app, field)
    finish()


def ours():
    """The real entry point, with a typist where the event loop starts."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    run = QApplication.exec

    def typist(app):
        page = next(widget for widget in app.topLevelWidgets() if widget.isVisible()).assess
        type_a_key(app, page.form.patient_id.line)
        paint = page.result.waterfall.paintEvent

        def painted(event):
            paint(event)
            if page.result.assessment:
                page.result.waterfall.paintEvent = paint
                QTimer.singleShot(0, lambda: reached("waterfall"))
                QTimer.singleShot(REST_MS, finish)

        page.result.waterfall.paintEvent = painted
        page.form.set_values(PATIENT)
        run()

    QApplication.exec = typist
    sys.argv[1:] = []
    from retinatriage.__main__ import main

    main()


def stock():
    """The same form over xgboost and shap, by shap's quickest route to a first waterfall: its tree explainer."""
    import numpy as np
    import shap
    import xgboost
    from matplotlib import pyplot
    from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg

    from retinatriage_gui.app import application
    from retinatriage_gui.widgets.form import Form
    from retinatriage_gui.widgets.parts import frame, row

    app, folder = application(), sys.argv[2]
    model, background = xgboost.XGBClassifier(), np.load(f"{folder}/background.npy")
    model.load_model(f"{folder}/model.json")
    window = frame(row(form := Form(), canvas := FigureCanvasQTAgg(pyplot.figure())))
    window.resize(1320, 800)
    window.show()
    type_a_key(app, form.patient_id.line)
    shap.plots.waterfall(
        shap.TreeExplainer(model, background, model_output="probability")(background[:1])[0], show=False
    )
    canvas.draw()
    window.repaint()
    reached("waterfall")
    finish()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
