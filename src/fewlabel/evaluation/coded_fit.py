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
        counts = np.bincount(codes + 1, minlength=len(names) + 1)
        if counts[0] and not self.semi_supervised:
            labeled = (codes >= 0).nonzero()[0]
            X, codes = take_rows(X, labeled), codes.take(labeled)
        present = names.take(counts[1:].nonzero()[0])
        if len(present) < 2:
            # Beside a single class, -1 would be read as a second one.
            raise InputError(
                f"The labelled rows hold only one class, {listed(present)}. "
                "Label more rows of the other classes."
            )
        for layer in [model] if self.ours else layers(model):
            if isinstance(layer, Classifier):
                layer._class_names = present
        if self.ours and len(present) == len(names):
            model._fit_coded(X, codes.astype(np.int32), len(names))
        else:
            model.fit(X, codes.astype(int))
        return model
