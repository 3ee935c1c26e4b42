"""The one evaluation under all recipes: the whole recipe is fitted on each split, and judged through its pack."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from time import thread_time

import numpy as np
from tqdm import tqdm

from retinatriage.inputs.catalogue import CATALOGUE
from retinatriage.models.pack import Pack
from retinatriage.training.default import Cohort
from retinatriage.training.workshop.bench import Bench
from retinatriage.training.workshop.folds import Split, found_in
from retinatriage.training.workshop.page import Part, Row
from retinatriage.training.workshop.search import Fold, Learner, fit_on, risks
from retinatriage.validation.summary import auc_difference, summarise

PACK = "The pack"

Fit = Callable[[Cohort, Mapping[str, str], Bench], Pack]
"""Makes every choice from the rows that it is given. The mapping labels the outcomes."""


@dataclass(frozen=True)
class Judged:
    """A pack for each split, fitted on its training rows."""

    cohort: Cohort
    splits: Sequence[Split]
    packs: Sequence[Pack]

    @property
    def tested(self) -> np.ndarray:
        """The test rows of all splits, in the order of every array of unseen risks."""
        return np.concatenate([test for _, test in self.splits])

    def unseen(self, blank: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """Each outcome's risks, with the inputs in `blank` withheld."""
        parts = [
            pack_risks(pack, self.cohort.take(test), blank)
            for pack, (_, test) in zip(self.packs, self.splits, strict=True)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in self.cohort.outcomes}


@dataclass(frozen=True)
class Study:
    """What a recipe's own parts of the report start from."""

    bench: Bench
    judged: Judged
    risks: np.ndarray
    """The packs' own, for `judged.tested`."""
    pack: Pack
    """Fitted on everyone."""
    external: Cohort | None

    @property
    def cohort(self) -> Cohort:
        return self.judged.cohort

    @property
    def training(self) -> Cohort:
        """Of a recipe that holds out one test set."""
        return self.cohort.take(self.judged.splits[0][0])

    def beside_the_pack(self, rivals: Mapping[str, np.ndarray]) -> list[Row]:
        return compared(self.cohort.take(self.judged.tested), {PACK: self.risks, **rivals})


@dataclass(frozen=True)
class Recipe:
    title: str
    method: str
    """For the model card."""
    fit: Fit
    splits: Callable[[Cohort, Bench], Sequence[Split]]
    parts: Sequence[Callable[[Study], Part]] = ()
    credits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trial:
    risks: np.ndarray
    seconds: float
    """Of processor time, to train on all folds."""


def judge(fit: Fit, cohort: Cohort, labels: Mapping[str, str], splits: Sequence[Split], bench: Bench) -> Judged:
    bar = tqdm(splits, "Fitting without the test rows", leave=False, disable=None)
    return Judged(cohort, splits, [fit(cohort.take(train), labels, bench) for train, _ in bar])


def with_inputs(cohort: Cohort, inputs: Iterable[str]) -> Cohort:
    names = tuple(inputs)
    rows = cohort.rows[:, [cohort.inputs.index(name) for name in names]]
    return Cohort(names, rows, cohort.outcomes, cohort.intended, cohort.groups)


def pack_risks(pack: Pack, cohort: Cohort, blank: Sequence[str] = ()) -> dict[str, np.ndarray]:
    return pack.risks(np.where(np.isin(pack.inputs, blank), np.nan, with_inputs(cohort, pack.inputs).rows))


def labels_of(inputs: Iterable[str]) -> list[str]:
    return [CATALOGUE[name].label for name in inputs]


def trials(label: str, learners: Mapping[str, Learner], folds: Sequence[Fold], bench: Bench) -> dict[str, Trial]:
    """Each learner's risks for the test rows of all `folds`."""
    results = list(bench.each(label, _trial, [(learner, fold) for learner in learners.values() for fold in folds]))
    by_learner = (results[start : start + len(folds)] for start in range(0, len(results), len(folds)))
    return {
        name: Trial(np.concatenate([part.risks for part in parts]), sum(part.seconds for part in parts))
        for name, parts in zip(learners, by_learner, strict=True)
    }


def compared(tested: Cohort, models: Mapping[str, np.ndarray]) -> list[Row]:
    """The papers' table of figures, at their threshold of 0.5. Each AUC is paired with the first model's."""
    found, first = found_in(tested), next(iter(models.values()))
    rows: list[Row] = []
    for name, scores in models.items():
        summary = summarise(found, scores, persons=tested.groups, thresholds=[0.5])
        at = summary.thresholds[0]
        rows.append(
            {
                "Model": name,
                "AUC": summary.auc,
                "Less the first row's": auc_difference(found, scores, first, tested.groups) if rows else None,
                "AP": summary.average_precision.value,
                "Accuracy": at.accuracy,
                "Sens.": at.sensitivity,
                "Spec.": at.specificity,
                "PPV": at.ppv,
                "NPV": at.npv,
                "F1": at.f1,
                "Kappa": at.kappa,
            }
        )
    return rows


def _trial(learner: Learner, fold: Fold) -> Trial:
    start = thread_time()
    fitted = fit_on(learner, fold)
    seconds = thread_time() - start
    return Trial(risks(fitted, fold.test_rows), seconds)
