"""The `default` recipe beside InterpretML's EBM, fitted on the Los Angeles patients of 2015-17 and tested on 2018.

Our time is that of the whole command, with its cross-validation and its report. The EBM's is that of one fit.
"""

import json

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.metrics import roc_auc_score

from retinatriage.training.datasets.los_angeles import FITTING_FILE, TEST_FILE
from tests.benchmarks.measuring import clocked, run

TITLE = "Training beside an EBM"
OUTCOME = "RETINOPATHY"


def measure(bench):
    fitting, later = (bench.data / "los_angeles" / name for name in (FITTING_FILE, TEST_FILE))
    options = "--outcome", OUTCOME, "--all-columns", "--informative-blanks", "--external", later, "--quick"
    ours = clocked(lambda: run("train", fitting, *options, "--out", bench.scratch / "out"))
    auc = json.loads((bench.scratch / "out" / "metrics.json").read_text())["external"]["auc"]

    rows, later_rows = map(pd.read_csv, (fitting, later))
    y, later_y = (table.pop(OUTCOME) == "Y" for table in (rows, later_rows))
    ebm = ExplainableBoostingClassifier()
    theirs = clocked(lambda: ebm.fit(rows, y))
    ebm_auc = roc_auc_score(later_y, ebm.predict_proba(later_rows)[:, 1])

    bench.faster("Training on Los Angeles", ours, theirs, 2)
    bench.target("Its AUC on 2018", 100 * auc, "%", least=78.7, basis=f"EBM {ebm_auc:.2%}")
