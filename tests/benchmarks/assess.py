"""One patient's assessment beside the stock stack, in one run: `python -m tests.benchmarks.assess` (Linux).

The stock model is XGBoost with the inputs of `labs` and 300 stumps, fitted on simulated patients.
"""

import compileall
import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import shap
from matplotlib import pyplot
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtTest import QTest
from tabulate import tabulate
from xgboost import XGBClassifier

import retinatriage
from retinatriage.models.library import load_model
from retinatriage_gui.app import application
from retinatriage_gui.window import Window
from tests.benchmarks import launches

LAUNCHES = 7
REPEATS = 30


def seconds(job, repeats=REPEATS):
    job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return median(times)


def stock_model(pack):
    rng = np.random.default_rng(0)
    simulated = np.column_stack([rng.choice(column, 1105) for column in pack.reference.T])
    outcomes = rng.random(len(simulated)) < pack.risks(simulated)["any_dr"]
    return XGBClassifier(n_estimators=300, max_depth=1, learning_rate=0.05).fit(simulated, outcomes), simulated


def launch(program, folder):
    """Seconds from the start of the process to each stage, and its peak memory in MB."""
    start = time.time()
    printed = subprocess.run([sys.executable, launches.__file__, program, folder], capture_output=True, check=True)
    stages = dict(line.split() for line in printed.stdout.decode().splitlines())
    return {stage: int(value) / 1024 if stage == "peak" else float(value) - start for stage, value in stages.items()}


def keystroke_seconds():
    application()
    window = Window()
    window.show_on_screen()
    page, loop = window.assess, QEventLoop()
    page.result.waterfall.redrawn.connect(loop.quit)
    page.form.set_values(launches.PATIENT)
    QTest.qWait(1000)
    line, digits = page.form.fields["hba1c"].editor, cycle("123456789")

    def keystroke():
        line.cursorBackward(True)
        QTest.keyClick(line, next(digits), Qt.KeyboardModifier.NoModifier)
        loop.exec()
        page.repaint()

    return seconds(keystroke)


def main(folder):
    os.environ["RETINATRIAGE_HOME"] = folder
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for name in ("engine", "gui", "resources"):
        compileall.compile_dir(Path(__file__).parents[2] / name, quiet=1)
    pack = load_model("labs")
    model, simulated = stock_model(pack)
    model.save_model(f"{folder}/model.json")
    np.save(f"{folder}/background.npy", pack.reference[:100])

    runs = [{program: launch(program, folder) for program in ("ours", "stock", "empty")} for _ in range(LAUNCHES)]
    ours, stock, empty = (
        {stage: median(run[program][stage] for run in runs) for stage in runs[0][program]} for program in runs[0]
    )
    masker = shap.maskers.Independent(pack.reference, max_samples=len(pack.reference))
    exact = shap.explainers.Exact(lambda rows: model.predict_proba(rows)[:, 1], masker, feature_names=pack.inputs)
    patients, explained = cycle(simulated), exact(simulated[:1])[0]
    pyplot.switch_backend("agg")

    def stock_waterfall():
        shap.plots.waterfall(explained, show=False)
        pyplot.gcf().canvas.draw()
        pyplot.close()

    stock_explanation = 1e3 * seconds(lambda: exact(next(patients)[None]))
    command = [sys.executable, "-m", "retinatriage", "assess", *map("=".join, launches.PATIENT.items())]
    rows = [
        ("Launch to first waterfall, ms", 1e3 * ours["waterfall"], 1e3 * stock["waterfall"], "2 or more"),
        ("Launch to typing (other: empty Qt window), ms", 1e3 * ours["typing"], 1e3 * empty["typing"], "0.5 or more"),
        ("One explanation, ms", 1e3 * seconds(lambda: pack.explain(next(patients))), stock_explanation, "50 or more"),
        ("Keystroke to redrawn waterfall, ms", 1e3 * keystroke_seconds(), 1e3 * seconds(stock_waterfall), "3 or more"),
        ("Peak memory, MB", ours["peak"], stock["peak"], "2 or more"),
        ("Python `assess`, ms", 1e3 * seconds(lambda: retinatriage.assess(**launches.PATIENT)), stock_explanation, ""),
        (
            "Command `assess` (other: launch), ms",
            1e3 * seconds(lambda: subprocess.run(command, capture_output=True, check=True), LAUNCHES),
            1e3 * stock["waterfall"],
            "",
        ),
    ]
    table = [(name, mine, other, other / mine, target) for name, mine, other, target in rows]
    print(tabulate(table, ("Measure", "Ours", "Other", "Ratio", "Target"), "github", floatfmt=".2f"))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(scratch)
