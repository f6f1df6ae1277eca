"""Fits any estimator to class codes, with unlabelled rows only if it can use them."""

from typing import Any

import numpy as np
from sklearn.base import clone

from fewlabel._core.errors import InputError, listed
from fewlabel._core.types import Array, Codes
from fewlabel._fitting.base import Classifier, check_classifier, is_ours, seeded_copy
from fewlabel._fitting.inputs import take_rows
from fewlabel._fitting.nesting import is_semi_supervised, layers
from fewlabel.evaluation.labeled_k_fold import LabeledKFold


class CodedFit:
    """An estimator, and what it takes to fit fresh copies of it."""

    def __init__(self, estimator: Any) -> None:
        check_classifier(estimator)
        self.semi_supervised = is_semi_supervised(estimator)
        self.ours = is_ours(estimator)
        if self.semi_supervised and not self.ours:
            estimator = clone(estimator, safe=False)
            for layer in layers(estimator):
                # A search's own folds would score the mark -1 as a class.
                if hasattr(layer, "refit") and isinstance(layer.cv, int | None):
                    layer.cv = LabeledKFold(layer.cv or 5)
        self.estimator = estimator

    def fit(self, X: Any, codes: Codes, names: Array, seed: Any) -> Any:
        """Fit a copy. `codes` holds -1 for unlabelled rows, and `names` what each code means."""
        model = seeded_copy(self.estimator, seed)
        if not self.semi_supervised and codes.min() < 0:
            labeled = (codes >= 0).nonzero()[0]
            X, codes = take_rows(X, labeled), codes.take(labeled)
        present = np.bincount(codes + 1, minlength=len(names) + 1)[1:] > 0
        if np.count_nonzero(present) < 2:
            # Beside a single class, -1 would be read as a second one.
            raise InputError(
                f"The labelled rows hold only one class, {listed(names[present])}. "
                "Label more rows of the other classes."
            )
        for layer in [model] if self.ours else layers(model):
            if isinstance(layer, Classifier):
                layer._class_names = names[present]
        model.fit(X, codes.astype(int))
        return model
