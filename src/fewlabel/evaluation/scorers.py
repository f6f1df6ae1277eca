"""Applies scikit-learn's scorers to models that know their classes only by number."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from fewlabel._core.types import Array


def apply_scorer(scorer: Any, model: Any, X: Any, codes: Array, names: Array) -> float:
    """Score a model, or give NaN if the scorer needs probabilities and there are none.

    A scorer that singles out a label (1, unless it says otherwise) means the user's label, not
    its code. If there is no such label, the second class is the positive one.
    """
    by_name = "label" in repr(scorer) or (names.dtype.kind in "iuf" and 1 in names)
    try:
        if by_name and not np.array_equal(names, np.arange(len(names))):
            return float(scorer(_Named(model, names), X, names[codes]))
        return float(scorer(model, X, codes))
    except AttributeError:
        if hasattr(model, "predict_proba") or not hasattr(model, "classes_"):
            raise
        return math.nan


class _Named(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, model: Any, names: Array) -> None:
        self.model, self.names = model, names
        self.classes_ = names[getattr(model, "classes_", slice(None))]
        for method in ("predict_proba", "decision_function"):
            if hasattr(model, method):
                setattr(self, method, getattr(model, method))

    def predict(self, X: Any) -> Array:
        return self.names.take(np.asarray(self.model.predict(X), int))
