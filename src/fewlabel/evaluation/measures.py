"""What is measured on each fitted model."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from fewlabel._core.errors import InputError, shown, suggestion
from fewlabel._core.types import Array, Floats
from fewlabel._fitting.base import WithLoss, is_ours
from fewlabel._fitting.inputs import take_rows
from fewlabel.evaluation.losses import row_losses
from fewlabel.evaluation.scorers import apply_scorer
from fewlabel.evaluation.splits import Parts
from fewlabel.wrappers._base import Wrapper
from fewlabel.wrappers._outside import predicted_codes


class Split:
    """One split as a model saw it, with classes numbered from 0 and -1 for a real blank.

    Its attributes are `X_labeled`, `y_labeled`, `X_unlabeled`, `y_unlabeled`, `X_test` and
    `y_test`.
    """

    def __init__(self, X: Any, y: Array, parts: Parts, n_blank: int) -> None:
        self._X, self._y, self._n_blank = X, y, n_blank
        self._n_labeled, self._n_train = parts.n_labeled, parts.n_train
        self.y_labeled = y[: parts.n_labeled]
        self.y_unlabeled = y[parts.n_labeled : parts.n_train]
        self.y_test = y[parts.n_train :]

    @property
    def X_labeled(self) -> Any:
        return self._rows(0, self._n_labeled)

    @property
    def X_unlabeled(self) -> Any:
        return self._rows(self._n_labeled, self._n_train)

    @property
    def X_test(self) -> Any:
        return self._rows(self._n_train, len(self._y))

    def _rows(self, start: int, stop: int) -> Any:
        # A copy, since a scaler with copy=False would change the rows for the next measure.
        return take_rows(self._X, np.arange(start, stop))


class Trial:
    """A fitted model on its split. Measures that need the same work share it."""

    def __init__(self, model: Any, split: Split, names: Array) -> None:
        self.model, self.split, self.names = model, split, names
        self._error: float | None = None
        self._losses: Floats | None = None
        learner = model.estimator_ if is_ours(model) and isinstance(model, Wrapper) else model
        direct = is_ours(learner) and isinstance(learner, WithLoss)
        self._direct = learner if direct and len(learner.classes_) == len(names) else None
        self._checked: Any = None

    def error(self) -> float:
        """The share of test rows that are predicted wrongly."""
        if self._error is None:
            split = self.split
            if self._direct is not None:
                predicted = self._direct._predict(self._rows()[split._n_train :])
            else:
                predicted = predicted_codes(self.model, split.X_test, np.arange(len(self.names)))
            self._error = np.count_nonzero(predicted != split.y_test) / len(predicted)
        return self._error

    def mean_loss(self, start: int, stop: int) -> float:
        """The mean loss on a range of the split's rows, or NaN if the model defines none."""
        y = self.split._y
        if self._direct is not None:
            if self._losses is None:  # one pass over all rows costs less than the fit did
                self._losses = self._direct._loss(self._rows(), np.maximum(y, 0, dtype=np.int32))
            losses = self._losses[start:stop]
        elif (
            found := row_losses(self.model, self.split._rows(start, stop), y[start:stop])
        ) is None:
            return math.nan
        else:
            losses = found
        return float(np.add.reduce(losses)) / len(losses)

    def _rows(self) -> Any:
        """All the split's rows, checked once for our own learner."""
        if self._checked is None:
            self._checked = self._direct._check_new(self.split._X)  # type: ignore[union-attr]
        return self._checked


Measure = Callable[[Trial], float]


def _accuracy(trial: Trial) -> float:
    return 1 - trial.error()


def _test_loss(trial: Trial) -> float:
    return trial.mean_loss(trial.split._n_train, len(trial.split._y))


def _labeled_loss(trial: Trial) -> float:
    return trial.mean_loss(0, trial.split._n_labeled)


def _training_loss(trial: Trial) -> float:
    split = trial.split
    return math.nan if split._n_blank else trial.mean_loss(0, split._n_train)


_BUILT_IN: dict[str, Measure] = {
    "accuracy": _accuracy,
    "error": Trial.error,
    "loss_test": _test_loss,
    "loss_labeled": _labeled_loss,
    "loss_train": _training_loss,
}


def read_measures(measures: Any) -> dict[str, Measure]:
    """Take a name, a list of names and functions, or a dict of them by name."""
    if isinstance(measures, str) or not isinstance(measures, Iterable):
        measures = [measures]
    if not isinstance(measures, Mapping):
        given = list(measures)
        measures = {getattr(measure, "__name__", str(measure)): measure for measure in given}
        if len(measures) < len(given):
            raise InputError("Two measures have the same name. Give a dict that names each.")
    return {str(name): _measure(measure) for name, measure in measures.items()}


def _measure(measure: Any) -> Measure:
    if isinstance(measure, str):
        if measure in _BUILT_IN:
            return _BUILT_IN[measure]
        if measure in get_scorer_names():
            return functools.partial(_by_scorer, get_scorer(measure))
    elif callable(measure):
        is_scorer = type(measure).__module__.startswith("sklearn.metrics")
        return functools.partial(_by_scorer if is_scorer else _by_function, measure)
    raise InputError(
        f"There is no measure {shown(measure)}. "
        f"{suggestion(measure, [*_BUILT_IN, *get_scorer_names()])}"
    )


def _by_scorer(scorer: Any, trial: Trial) -> float:
    return apply_scorer(scorer, trial.model, trial.split.X_test, trial.split.y_test, trial.names)


def _by_function(function: Callable[[Any, Split], Any], trial: Trial) -> float:
    value = function(trial.model, trial.split)
    if np.ndim(value) != 0:
        raise InputError(
            f"The measure returned shape {np.shape(value)}. It must return one number."
        )
    return math.nan if value is None else float(value)
