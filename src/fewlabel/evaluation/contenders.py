"""The classifiers of an experiment, each with its way of being fitted to a split."""

from collections.abc import Mapping
from typing import Any

from fewlabel._core.errors import InputError, shown
from fewlabel._core.labels import UNLABELED
from fewlabel._core.types import Array
from fewlabel._fitting.base import is_ours
from fewlabel._fitting.inputs import row_range
from fewlabel._fitting.nesting import layers
from fewlabel.evaluation.coded_fit import CodedFit
from fewlabel.evaluation.measures import Split


class Contender:
    """An estimator, or a function ``f(X, y, X_u, y_u)`` that returns a fitted model."""

    def __init__(self, name: str, classifier: Any) -> None:
        self.name = name
        is_function = callable(classifier) and not hasattr(classifier, "fit")
        self._function = classifier
        self._coded = None if is_function else CodedFit(classifier)
        self.estimator = self._coded and self._coded.estimator
        self._shares_rows = all(map(is_ours, layers(self.estimator)))
        self.gets_unlabeled = self._coded is None or self._coded.semi_supervised

    def fit(self, split: Split, names: Array, seed: int) -> Any:
        """Fit a fresh model. Only a function can see the hidden labels."""
        if self._coded is None:
            y, y_hidden = split.y_labeled.copy(), split.y_unlabeled.copy()
            model = self._function(split.X_labeled, y, split.X_unlabeled, y_hidden)
            if model is None:
                raise InputError("The function returned None. It must return a fitted model.")
            return model
        if not self.gets_unlabeled:
            return self._coded.fit(split.X_labeled, split.y_labeled, names, seed)
        codes = split._y[: split._n_train].copy()
        codes[split._n_labeled :] = UNLABELED
        n = split._n_train
        X = row_range(split._X, 0, n) if self._shares_rows else split._rows(0, n)
        return self._coded.fit(X, codes, names, seed)


def read_contenders(classifiers: Any) -> list[Contender]:
    """Take a dict of classifiers by name."""
    if not isinstance(classifiers, Mapping) or not classifiers:
        raise InputError(
            f"classifiers is {shown(classifiers)}. Give a dict by name, such as "
            '{"LS": fewlabel.LeastSquaresClassifier()}.'
        )
    return [Contender(str(name), classifier) for name, classifier in classifiers.items()]
