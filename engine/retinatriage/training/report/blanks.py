"""What a model gains by reading blanks as a signal, whether or not it was allowed to."""

from dataclasses import replace

import numpy as np

from retinatriage.models.pack import Pack
from retinatriage.training.cross_validation import CrossValidation
from retinatriage.training.encoding import Features
from retinatriage.training.recipes import baseline
from retinatriage.training.report.page import Part, Row
from retinatriage.validation.summary import auc_difference, summarise

HEADING = "Blanks as a signal"
STAYS_HERE = (
    "Who gets a test depends on one clinic's pathways, so a gain from blanks will not carry over to another clinic, "
    "and ends when those pathways change."
)


def blanks_part(cv: CrossValidation, pack: Pack) -> Part:
    """Compare two logistic regressions on the recipe's own splits, which costs far less than a second run of it."""
    if not Features.of(replace(cv.cohort, informative_blanks=True)).informative_blanks:
        return Part(HEADING, ["The table has too few blanks to learn from."])
    tested = cv.cohort.take(cv.test_rows)
    unknown, signal = (_out_of_fold(cv, informative) for informative in (False, True))
    gain = auc_difference(tested.y, signal, unknown, tested.groups)
    rows: list[Row] = [
        {"Blanks": name, "AUC": summarise(tested.y, risks, persons=tested.groups).auc, "Gain": more}
        for name, risks, more in (("Unknown", unknown, None), ("A signal", signal, gain))
    ]
    if pack.informative_blanks:
        use = f"The pack reads a blank as “not measured” in: {', '.join(cv.cohort.labels(pack.informative_blanks))}."
    else:
        use = "The pack does not use this: to it a blank is unknown."
        use += "" if cv.cohort.informative_blanks else " --informative-blanks would let it."
    said = f"Knowing which inputs are blank changes a logistic regression's AUC by {gain.value:+z.3f}. {use}"
    return Part(HEADING, [said, STAYS_HERE], {"The gain from blanks": rows})


def _out_of_fold(cv: CrossValidation, informative_blanks: bool) -> np.ndarray:
    cohort, risks = replace(cv.cohort, informative_blanks=informative_blanks), []
    for train, test in cv.splits:
        features = Features.of(cohort.take(train))
        fitted, tested = (features.encode(cohort.take(rows)) for rows in (train, test))
        risks.append(baseline.logistic().fit(fitted.rows, fitted.y).predict_proba(tested.rows)[:, 1])
    return np.concatenate(risks)
