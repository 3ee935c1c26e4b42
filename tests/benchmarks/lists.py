"""Lists, from file to ranked file with reasons. All patients are simulated, but for the Istanbul export.

The stock stack is shap's TreeExplainer on the probability scale, timed on 1,000 of the rows with no reading or writing.
"""

import shutil

import numpy as np
import shap
from xgboost import XGBClassifier

from retinatriage.exchange.lists.reading import read_table
from retinatriage.exchange.lists.writing import write_list
from retinatriage.models.course.forecaster import forecaster_for
from retinatriage.models.course.outcomes import EXAM
from retinatriage.models.library import load_model
from retinatriage.programme.lines import Lines
from retinatriage.programme.ranking import needed_inputs, rank
from retinatriage.programme.reasons import LAST_EXAM
from retinatriage.settings import Settings
from tests.benchmarks.figures import COMMAND, USUAL
from tests.benchmarks.measuring import median_of_three, run, warm_seconds
from tests.benchmarks.tables import sizes
from tests.exchange.lists.simulated import write_simulated

TITLE = "Lists"
COUNTS = 300, 31_000, 310_000
SIZES = sizes(COUNTS, "rows")
SAMPLE = 3000
TREES, DEPTH, BACKGROUND = 100, 3, 100
ISTANBUL = "sex=sex:1=female,2=male"
RANK, INTO_XLSX = "Rank", "Into XLSX"


def measure(bench):
    path, out = bench.scratch / "list.csv", bench.scratch / "ranked.csv"
    for size, rows in enumerate(COUNTS):
        write_simulated(path, rows)
        bench.python(RANK, size, lambda: score(path, out))
        if size == USUAL:
            targets(bench, path, out)
        else:
            bench.command(RANK, size, "score", path, "--out", out)
            bench.command(INTO_XLSX, size, "score", path, "--out", out.with_suffix(".xlsx"))
    for archive in bench.data.glob("istanbul/*.zip"):
        shutil.unpack_archive(archive, bench.scratch / "istanbul")
        (export,) = (bench.scratch / "istanbul").rglob("*.csv")
        bench.command("Istanbul's export", USUAL, "score", export, "--out", out, "--column", ISTANBUL)


def targets(bench, path, out):
    csv = median_of_three(lambda: run("score", path, "--out", out))
    xlsx = median_of_three(lambda: run("score", path, "--out", out.with_suffix(".xlsx")))
    bench.timing(RANK, COMMAND).seconds[USUAL], bench.timing(INTO_XLSX, COMMAND).seconds[USUAL] = csv, xlsx
    bench.faster(f"`score` on {COUNTS[USUAL]:,} rows", csv, COUNTS[USUAL] * shap_seconds_a_row(path), 25)
    bench.target("XLSX over CSV", xlsx / csv, most=2)
    first, three = agreement(path)
    bench.target("First reason is the waterfall's", first, "%", 98, basis=f"all three {three:.1f}%")


def score(path, out):
    pack = load_model("labs")
    ranking = rank(read_table(path, needed=needed_inputs(pack)), pack, Settings())
    write_list(out, ranking.order, Lines(ranking).columns)


def shap_seconds_a_row(path):
    pack = load_model("labs")
    rows = read_table(path).numbers(pack.inputs)
    outcomes = np.random.default_rng(0).random(len(rows)) < pack.risks(rows)["any_dr"]
    model = XGBClassifier(n_estimators=TREES, max_depth=DEPTH, n_jobs=1).fit(rows, outcomes)
    explainer = shap.TreeExplainer(model, rows[:BACKGROUND], model_output="probability")
    return warm_seconds(lambda: explainer.shap_values(rows[:1000], check_additivity=False)) / 1000


def agreement(path, columns=()):
    """The percentages of rows whose first reason, and whose set of three, are the waterfall's."""
    pack = load_model("labs")
    table = read_table(path, columns, needed=needed_inputs(pack))
    rows, ranking = table.numbers(pack.inputs), rank(table, pack, Settings())
    names, reasons = dict(enumerate(pack.inputs, 1)) | {LAST_EXAM: EXAM}, ranking.reasons
    found = []
    for row in np.random.default_rng(0).choice(np.flatnonzero(reasons[:, 0]), SAMPLE, replace=False):
        exact = list(forecaster_for(pack).explain(rows[row], ranking.exams.take([row]))["any_dr"].contributions)[:3]
        quick = [names[abs(place)] for place in reasons[row] if place]
        found.append((exact[0] == quick[0], set(exact) == set(quick)))
    return 100 * np.mean(found, axis=0)
