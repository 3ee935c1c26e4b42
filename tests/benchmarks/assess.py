"""One patient: the launch, the result and its paper. The stock model is fitted on simulated patients."""

import random
import subprocess
import sys
import time
from itertools import cycle
from statistics import median

import numpy as np
import shap
from matplotlib import pyplot
from PySide6.QtTest import QTest
from xgboost import XGBClassifier

import retinatriage
from retinatriage.care.paper.handout import handout
from retinatriage.care.paper.page import pdf
from retinatriage.care.paper.report import report
from retinatriage.exchange.messages.export import fhir_bundle
from retinatriage.models.course.exams import Exams, LastExam
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.library import load_model
from retinatriage_gui.window import PAGES
from tests.benchmarks import launches
from tests.benchmarks.desk import open_desk
from tests.benchmarks.measuring import COMMAND, PYTHON, USUAL, WINDOW, duration, in_turns, warm_seconds

TITLE = "One patient"
SIZES = "2 values", "9 values", "25 values"
LAUNCHES = 7
MORE = {
    "diabetes_type": "type 2", "diastolic_bp": "84", "pulse": "70", "bmi": "31", "creatinine": "1.1", "glucose": "150",
    "triglycerides": "180", "total_cholesterol": "190", "hdl": "45", "ldl": "110", "uric_acid": "6",
    "hypertension": "yes", "sudden_symptoms": "no", "pregnant": "no", "last_exam_date": "2020-03-01",
    "last_exam_grade": "none",
}  # fmt: skip
PATIENTS = {"diabetes_years": "12", "hba1c": "8.4"}, launches.PATIENT, launches.PATIENT | MORE


def measure(bench):
    pack = load_model("labs")
    model, simulated = stock_model(pack)
    model.save_model(bench.scratch / "model.json")
    np.save(bench.scratch / "background.npy", pack.reference[:100])
    launch(bench)
    explained = explain(bench, pack, model, simulated)

    def stock_waterfall():
        shap.plots.waterfall(explained, show=False)
        pyplot.gcf().canvas.draw()
        pyplot.close()

    with open_desk() as desk:
        first = {name: desk.do(lambda name=name: desk.window.open_page(name))[0] for name in list(PAGES)[1:]}
        bench.notes.append(f"A page's first opening: {', '.join(f'{n} {duration(s)}' for n, s in first.items())}.")
        for size, values in enumerate(PATIENTS):
            assess(bench, desk, size, values)
            paper(bench, desk, size, values)
    pyplot.switch_backend("agg")
    bench.stock("Assess", stock := warm_seconds(stock_waterfall), [WINDOW])
    bench.faster("Keystroke to redrawn waterfall", bench.timing("Assess", WINDOW).seconds[USUAL], stock, 3)


def stock_model(pack):
    rng = np.random.default_rng(0)
    simulated = np.column_stack([rng.choice(column, 1105) for column in pack.reference.T])
    simulated[:, pack.inputs.index("diabetes_type")] = rng.integers(2, size=len(simulated))
    outcomes = rng.random(len(simulated)) < pack.risks(simulated)["any_dr"]
    return XGBClassifier(n_estimators=300, max_depth=1, learning_rate=0.05).fit(simulated, outcomes), simulated


def launch(bench):
    def stages(program):
        """Seconds from the start of the process to each stage, and its peak memory in MB."""
        start = time.time()
        printed = subprocess.check_output([sys.executable, launches.__file__, program, bench.scratch], text=True)
        reached = dict(line.split() for line in printed.splitlines())
        return {name: int(value) / 1024 if name == "peak" else float(value) - start for name, value in reached.items()}

    programs = "ours", "stock", "empty", "stock_command"
    runs = [{program: stages(program) for program in programs} for _ in range(LAUNCHES)]
    ours, stock, empty, command = (
        {stage: median(run[program][stage] for run in runs) for stage in runs[0][program]} for program in programs
    )
    bench.faster("Launch to first waterfall", ours["waterfall"], stock["waterfall"], 2)
    bench.slower("Launch to typing, beside an empty Qt window", ours["typing"], empty["typing"], 2)
    basis = f"{ours['peak']:.0f} MB against {stock['peak']:.0f} MB"
    bench.target("Peak memory, times smaller", stock["peak"] / ours["peak"], least=2, basis=basis)
    bench.stock("Assess", command["answer"], [COMMAND])


def explain(bench, pack, model, simulated):
    masker = shap.maskers.Independent(pack.reference, max_samples=len(pack.reference))
    exact = shap.explainers.Exact(lambda rows: model.predict_proba(rows)[:, 1], masker, feature_names=pack.inputs)
    young = simulated.copy()
    young[:, pack.inputs.index("age")] = 25
    young[:, pack.inputs.index("diabetes_years")] %= 20
    forecaster, exam = forecaster_for(pack), Exams.of(LastExam.CLEAR, 1.5)
    for what, rows in {"One explanation": cycle(simulated), "One explanation, at age 25": cycle(young)}.items():
        ours, stock = in_turns(
            lambda rows=rows: forecaster.explain(next(rows), exam), lambda rows=rows: exact(next(rows)[None])
        )
        bench.faster(what, ours, stock, 50)
    bench.stock("Assess", stock, [PYTHON])
    return exact(simulated[:1])[0]


def assess(bench, desk, size, values, task="Assess"):
    """In the window, one keystroke adds a decimal to the HbA1c. Each turn has another patient's duration."""
    page, rng = desk.page("Assess"), random.Random(0)
    desk.do(page.new_patient)
    desk.do(lambda: page.form.fill(values))
    line = page.form.fields["hba1c"].editor

    def another():
        page.form.fill({"diabetes_years": str(rng.randrange(30)), "hba1c": f"{rng.randint(6, 11)}."})
        line.end(False)

    bench.window(task, size, desk, lambda: QTest.keyClick(line, rng.choice("123456789")), another)
    assert page.result.assessment.outcomes
    bench.command(task, size, "assess", *map("=".join, values.items()))
    bench.python(task, size, lambda: retinatriage.assess(**values))


def paper(bench, desk, size, values):
    words, result = ["assess", *map("=".join, values.items())], retinatriage.assess(**values)
    with desk.dismissing():
        for task in ("Report", "Handout", "Other models"):
            bench.window(task, size, desk, lambda task=task: desk.click(task))
    desk.file = bench.scratch / "result.json"
    bench.command("Report", size, *words, "--report", bench.scratch / "report.pdf")
    bench.python("Report", size, lambda: pdf(report(result)))
    bench.python("Handout", size, lambda: pdf(handout(result)))
    bench.command("Other models", size, *words, "--model", "vote")
    bench.python("Other models", size, lambda: retinatriage.assess(**values, model="vote"))
    bench.window("FHIR export", size, desk, lambda: desk.click("FHIR"))
    bench.command("FHIR export", size, *words, "--fhir", desk.file)
    bench.python("FHIR export", size, lambda: fhir_bundle(result, "T-1"))
