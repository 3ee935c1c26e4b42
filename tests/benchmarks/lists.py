"""How fast is a list, from file to ranked file with reasons? `python -m tests.benchmarks.lists [ISTANBUL.csv]`

All patients are simulated, unless the real export is given. `score` runs as a whole process, start-up included. The
stock stack is shap's TreeExplainer on the probability scale, timed alone on the same rows. Times are processor
seconds, which other work on the machine disturbs least. It needs the `train` extra, and Linux or macOS.
"""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from retinatriage.exchange.lists.ranking import needed_inputs, rank
from retinatriage.exchange.lists.reading import read_table
from retinatriage.models.library import load_model
from retinatriage.settings import Settings
from tests.exchange.lists.simulated import write_simulated

CLINIC, LARGE, LARGEST = 31_000, 100_000, 1_000_000
SAMPLE = 3000
TREES, DEPTH, BACKGROUND = 100, 3, 100
ISTANBUL = ["sex=sex:1=female,2=male"]


def score(path, columns=()):
    """Processor seconds, and the most memory in MB."""
    command = [sys.executable, "-m", "retinatriage", "score", path, "--out", Path(os.environ["SCRATCH"], "ranked.csv")]
    flags = [f"--column={setting}" for setting in columns]
    with subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def shap_rows_a_second(path):
    import shap
    from xgboost import XGBClassifier

    pack = load_model("labs")
    rows = read_table(path).numbers(pack.inputs)
    outcomes = np.random.default_rng(0).random(len(rows)) < pack.risks(rows)["any_dr"]
    model = XGBClassifier(n_estimators=TREES, max_depth=DEPTH, n_jobs=1).fit(rows, outcomes)
    explainer = shap.TreeExplainer(model, rows[:BACKGROUND], model_output="probability")
    start = process_time()
    explainer.shap_values(rows[:1000], check_additivity=False)
    return 1000 / (process_time() - start)


def agreement(path, columns=()):
    """The shares of rows whose first reason, and whose set of three, are the waterfall's."""
    pack = load_model("labs")
    table = read_table(path, columns, needed=needed_inputs(pack))
    rows, reasons = table.numbers(pack.inputs), rank(table, pack, Settings()).reasons
    found = []
    for row in np.random.default_rng(0).choice(np.flatnonzero(reasons[:, 0]), SAMPLE, replace=False):
        exact = list(pack.explain(rows[row])["any_dr"].contributions)[:3]
        quick = [pack.inputs[abs(place) - 1] for place in reasons[row] if place]
        found.append((exact[0] == quick[0], set(exact) == set(quick)))
    return "first reason {:.1%} (target: 98%), all three {:.1%}".format(*np.mean(found, axis=0))


def main(istanbul=None):
    # Heavy work stays out of this process, since a child's peak memory counts what it was forked with.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        os.environ.update(RETINATRIAGE_HOME=scratch, SCRATCH=scratch, PYTHONPYCACHEPREFIX=f"{scratch}/compiled")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

        def apart(work, *arguments):
            return pool.submit(work, *arguments).result()

        path = apart(write_simulated, Path(scratch, "list.csv"), CLINIC)
        seconds, stock = min(score(path)[0] for _ in range(4)), apart(shap_rows_a_second, path)
        print(f"{CLINIC:,} rows: {seconds:.2f} s, {CLINIC / seconds:,.0f} rows a second; shap alone {stock:,.0f}")
        print(f"  {CLINIC / seconds / stock:.1f} times as fast (target: 10); {apart(agreement, path)}", flush=True)
        if istanbul:
            print(
                "Istanbul: {:.1f} s, {:.0f} MB;".format(*score(istanbul, ISTANBUL)),
                apart(agreement, istanbul, ISTANBUL),
            )
        runs = {count: score(apart(write_simulated, path, count)) for count in (LARGE, LARGEST)}
        for count, (seconds, memory) in runs.items():
            print(f"{count:,} rows: {seconds:.1f} s, {memory:.0f} MB (target: under 1,000)")
        print(f"  {runs[LARGEST][0] / runs[LARGE][0]:.1f} times as long (target: at most 11)")


if __name__ == "__main__":
    main(*sys.argv[1:])
