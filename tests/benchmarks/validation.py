"""Validation and recalibration, on simulated patients.

The stock figures are scikit-learn's AUC and average precision alone, with intervals from 200 bootstrap samples.
"""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from retinatriage.validation.local import validate
from retinatriage.validation.recalibration import recalibrate
from retinatriage.validation.report import pdf
from tests.benchmarks.desk import open_desk
from tests.benchmarks.figures import USUAL
from tests.benchmarks.tables import sizes
from tests.validation.clinic import as_list, sample_of, simulated_clinic

TITLE = "Validation"
COUNTS = 300, 10_000, 100_000
SIZES = sizes(COUNTS, "rows")
RESAMPLES = 200


def measure(bench):
    with open_desk() as desk:
        desk.file = bench.scratch / "report.pdf"
        for size, rows in enumerate(COUNTS):
            measure_size(bench, desk, size, simulated_clinic(rows))


def measure_size(bench, desk, size, people):
    as_list(people).to_csv(path := bench.scratch / "results.csv", index=False)
    sample, page, words = sample_of(people), desk.page("Validation"), ("validate", path, "--outcome", "any_dr")

    def from_file():
        desk.do(lambda: page.sources.open_file(path))
        page.sources.header.setCurrentText("any_dr")
        page.sources.header.activated.emit(page.sources.header.currentIndex())

    bench.window("Validate", size, desk, from_file)
    bench.command("Validate", size, *words)
    bench.python("Validate", size, lambda: validate(sample, None))
    bench.window("Report", size, desk, page.report.click)
    bench.command("Report", size, *words, "--report", desk.file)
    bench.python("Report", size, lambda: pdf(page.validation, None))
    bench.window("Recalibrate", size, desk, page.recalibrate.click, from_file)
    bench.command("Recalibrate", size, *words, "--recalibrate")
    bench.python("Recalibrate", size, lambda: recalibrate(sample))
    if size == USUAL:
        bench.python("Stock", size, lambda: bootstrap(sample))


def bootstrap(sample):
    rng, found, risks = np.random.default_rng(0), sample.y, sample.pack.risks(sample.rows)["any_dr"]
    for draw in (rng.integers(0, len(found), len(found)) for _ in range(RESAMPLES)):
        roc_auc_score(found[draw], risks[draw])
        average_precision_score(found[draw], risks[draw])
