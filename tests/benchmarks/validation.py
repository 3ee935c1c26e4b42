"""Validation beside the stock stack, on simulated patients: `python -m tests.benchmarks.validation` (Linux).

The stock figures are scikit-learn's AUC and average precision, with intervals from 200 bootstrap samples.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from retinatriage.validation.summary import summarise
from tests.validation.clinic import as_list, sample_of, simulated_clinic

RESAMPLES = 200


def figures(rows):
    sample, rng = sample_of(simulated_clinic(rows)), np.random.default_rng(0)
    found, risks = sample.found, sample.pack.risks(sample.rows)["any_dr"]
    start = time.process_time()
    summarise(found, risks)
    middle = time.process_time()
    for draw in (rng.integers(0, rows, rows) for _ in range(RESAMPLES)):
        roc_auc_score(found[draw], risks[draw])
        average_precision_score(found[draw], risks[draw])
    print(f"Figures of {rows:,} rows: {(time.process_time() - middle) / (middle - start):.0f}x the stock speed")


def command(path, *options):
    """The processor's seconds, which other work on the machine disturbs least."""
    words = [sys.executable, "-m", "retinatriage", "validate", path, "--outcome", "any_dr", *options]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime


def main(folder):
    os.environ["RETINATRIAGE_HOME"] = str(folder)
    for rows in (1000, 31_000):
        figures(rows)
    for rows in (1000, 100_000, 1_000_000):
        as_list(simulated_clinic(rows)).to_csv(path := folder / "results.csv", index=False)
        print(
            f"validate, {rows:,} rows: {command(path):.1f} s; with --recalibrate {command(path, '--recalibrate'):.1f} s"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
