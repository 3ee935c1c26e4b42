"""One patient: the launch, the result and its paper. The stock model is fitted on simulated patients."""

import random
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
from tests.benchmarks import launches
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import USUAL, WINDOW
from tests.benchmarks.measuring import in_turns, launch_stages, warm_seconds

TITLE = "One patient"
SIZES = "2/9/25 values"
LAUNCHES = 5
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
        for size, values in enumerate(PATIENTS):
            assess(bench, desk, size, values)
            paper(bench, desk, size, values)
    pyplot.switch_backend("agg")
    redraw = bench.timing("Assess", WINDOW).seconds[USUAL]
    bench.faster("Keystroke to redrawn waterfall", redraw, warm_seconds(stock_waterfall), 10)


def stock_model(pack):
    rng = np.random.default_rng(0)
    simulated = np.column_stack([rng.choice(column, 1105) for column in pack.reference.T])
    simulated[:, pack.inputs.index("diabetes_type")] = rng.integers(2, size=len(simulated))
    outcomes = rng.random(len(simulated)) < pack.risks(simulated)["any_dr"]
    return XGBClassifier(n_estimators=300, max_depth=1, learning_rate=0.05).fit(simulated, outcomes), simulated


def launch(bench):
    programs = "ours", "stock", "empty"
    runs = [{program: launch_stages(program, bench.scratch) for program in programs} for _ in range(LAUNCHES)]
    ours, stock, empty = (
        {stage: median(run[program][stage] for run in runs) for stage in runs[0][program]} for program in programs
    )
    bench.faster("Launch to first waterfall", ours["waterfall"], stock["waterfall"], 4)
    bench.target("Launch to typing", ours["typing"] / empty["typing"], " units", most=2)
    basis = f"{ours['peak']:.0f}/{stock['peak']:.0f} MB"
    bench.target("Peak memory", 100 * ours["peak"] / stock["peak"], "%", most=40, basis=basis)


def explain(bench, pack, model, simulated):
    masker = shap.maskers.Independent(pack.reference, max_samples=len(pack.reference))
    exact = shap.explainers.Exact(lambda rows: model.predict_proba(rows)[:, 1], masker, feature_names=pack.inputs)
    young = simulated.copy()
    young[:, pack.inputs.index("age")] = 25
    young[:, pack.inputs.index("diabetes_years")] %= 20
    forecaster, exam = forecaster_for(pack), Exams.of(LastExam.CLEAR, 1.5)
    times = []
    for rows in (cycle(simulated), cycle(young)):
        jobs = lambda rows=rows: forecaster.explain(next(rows), exam), lambda rows=rows: exact(next(rows)[None])
        times.append(tuple(in_turns(*jobs)))
    bench.faster("One explanation", *max(times, key=lambda pair: pair[0] / pair[1]), 50)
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
