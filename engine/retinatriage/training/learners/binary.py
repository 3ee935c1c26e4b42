"""What the learners share as scikit-learn classifiers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class BinaryClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        risks = self._risks(self._validated(X, reset=False))
        return np.column_stack([1 - risks, risks])

    def predict(self, X: Any) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def _risks(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _training_set(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and the outcomes as 0 and 1."""
        rows, y = self._validated(X, y=y)
        check_classification_targets(y)
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. The outcome has {len(self.classes_)} class(es)."
            )
        return rows, outcomes

    def _validated(self, X: Any, **options: Any) -> Any:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, X, dtype=float, ensure_all_finite=finite, **options)
