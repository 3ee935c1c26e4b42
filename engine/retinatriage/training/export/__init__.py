"""Fitted scikit-learn classifiers and pipelines, as members that numpy alone can predict with."""

from retinatriage.training.export.estimators import export
from retinatriage.training.learners import SMALLEST_LEAF

__all__ = ["SMALLEST_LEAF", "export"]
