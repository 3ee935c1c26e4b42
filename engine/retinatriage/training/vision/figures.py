"""Figures of packs on eyes that they never saw, with intervals that count a person once."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import astuple

from retinatriage.models.card import Gain, Interval, Performance, Skill
from retinatriage.training.default import Cohort
from retinatriage.training.workshop.folds import persons_of
from retinatriage.training.workshop.harness import Judged
from retinatriage.validation.summary import FEWEST_CASES, Summary, auc_difference, summarise


@dataclass(frozen=True)
class Unseen:
    """Risks when only `given` is known, with a row for each repeat of a cross-validation. `among` is a mask of rows."""

    cohort: Cohort
    given: tuple[str, ...]
    risks: dict[str, np.ndarray]

    def performance(self, outcome: str, group: str, among: np.ndarray) -> Performance:
        summaries = self._summaries(outcome, among)
        first, predicted = summaries[0], float(np.mean([summary.predicted for summary in summaries]))
        auc, slope = _mean(s.auc for s in summaries), _mean(s.slope for s in summaries if s.slope)
        return Performance(outcome, group, first.rows, first.cases, auc, slope, predicted, first.calibration)

    def skills(self, outcome: str, among: np.ndarray) -> list[Skill]:
        """Among those who had any of the inputs measured; none if they hold too few of either class."""
        columns = np.isin(self.cohort.inputs, self.given)
        among = among & ~np.isnan(self.cohort.rows[:, columns]).all(axis=1)
        if min((self.cohort.outcomes[outcome][among] == label).sum() for label in (0, 1)) < FEWEST_CASES:
            return []
        return [Skill(outcome, self.given, self._auc(outcome, among))]

    def gain(self, without: "Unseen", outcome: str, group: str, beside: str, among: np.ndarray) -> Gain:
        found, persons, rows = self._graded(outcome, among)
        pairs = zip(self.risks[outcome][:, rows], without.risks[outcome][:, rows], strict=True)
        difference = _mean(auc_difference(found, *pair, persons) for pair in pairs)
        return Gain(outcome, group, beside, without._auc(outcome, among), self._auc(outcome, among), difference)

    def _auc(self, outcome: str, among: np.ndarray) -> Interval:
        return _mean(summary.auc for summary in self._summaries(outcome, among))

    def _summaries(self, outcome: str, among: np.ndarray) -> list[Summary]:
        found, persons, rows = self._graded(outcome, among)
        return [summarise(found, risks[rows], persons=persons, thresholds=()) for risks in self.risks[outcome]]

    def _graded(self, outcome: str, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = among & ~np.isnan(self.cohort.outcomes[outcome])
        return self.cohort.outcomes[outcome][rows].astype(int), persons_of(self.cohort)[rows], rows


def unseen(repeats: Sequence[Judged], given: Collection[str]) -> Unseen:
    cohort = repeats[0].cohort.take(np.sort(repeats[0].tested))
    blank = [name for name in cohort.inputs if name not in given]
    found = [(judged.unseen(blank), judged.tested.argsort()) for judged in repeats]
    risks = {name: np.array([each[name][order] for each, order in found]) for name in cohort.outcomes}
    return Unseen(cohort, tuple(given), risks)


def _mean(intervals: Iterable[Interval]) -> Interval:
    return Interval(*np.mean([astuple(interval) for interval in intervals], axis=0).tolist())
