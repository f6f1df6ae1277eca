"""Supervised learners, and the refitter through which a wrapper drives one.

A wrapper fits its learner to the same rows many times, with more labels each time. A refitter
holds whatever survives from one fit to the next: sums, sorted columns, a warm start. A plain
fit is a refitter given one batch of labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabel._core.labels import UNLABELED
from fewlabel._core.types import Array, Codes, Floats, Rows
from fewlabel._fitting.base import Classifier
from fewlabel._fitting.inputs import n_rows, take_rows
from fewlabel._numerics.scores import best_classes, softmax
from fewlabel._numerics.threads import chunks, run_in_threads

_FEW_ROWS = 1024
"""So few that cutting them into pieces would be a large part of the cost."""


class Refitter(ABC):
    """A learner tied to the training rows and to the labels that they have so far.

    `model` is the learner as last fitted, and `codes` the labels that it was fitted to.
    """

    def __init__(self, model: Any, X: Any) -> None:
        self.model = model
        self.X = X
        self.codes: Codes = np.full(n_rows(X), UNLABELED, np.int32)

    def assign(self, rows: Rows, codes: Codes) -> None:
        """Give these rows these classes, and refit. The first call brings every class."""
        previous = self.codes.take(rows)
        self.codes[rows] = codes
        self._refit(rows, previous, codes)

    @abstractmethod
    def _refit(self, rows: Rows, previous: Codes, codes: Codes) -> None:
        """Fit `model` to `self.codes`, which changed at `rows` from `previous` to `codes`."""

    def predict(self, rows: Rows) -> Codes:
        """Predict these training rows."""
        return self.model._predict(take_rows(self.X, rows))  # type: ignore[no-any-return]

    def probabilities(self, rows: Rows) -> Floats:
        """Give these training rows' class probabilities."""
        return self.model._predict_proba(take_rows(self.X, rows))  # type: ignore[no-any-return]

    def confidences(self, rows: Rows) -> tuple[Codes, Floats]:
        """Predict these training rows, and give the confidence in each."""
        probabilities = self.probabilities(rows)
        codes = probabilities.argmax(1)
        return codes.astype(np.int32), probabilities[np.arange(len(rows)), codes]

    def confident(self, rows: Rows, threshold: float) -> Codes:
        """Predict these training rows, with -1 unless the confidence is above `threshold`."""
        codes, confidences = self.confidences(rows)
        return np.where(confidences > threshold, codes, UNLABELED).astype(np.int32)


class Learner(Classifier):
    """A supervised classifier. A subclass writes `_refitter` in place of `_fit`."""

    @abstractmethod
    def _refitter(self, X: Any) -> Refitter:
        """Give a refitter that fits this very object. X is checked and `classes_` is set."""

    def _fit(self, X: Any, codes: Codes) -> None:
        rows = (codes >= 0).nonzero()[0]
        self._refitter(X).assign(rows, codes.take(rows))


class Scoring(Classifier):
    """A classifier whose probabilities are the softmax of its scores."""

    @abstractmethod
    def _scores(self, X: Any, rows: Rows) -> Floats:
        """Score `X[rows]`, in a new C-ordered array. Called from several threads at once."""

    def _predict(self, X: Any) -> Codes:
        return self._best(X, np.arange(X.shape[0]))

    def _predict_proba(self, X: Any) -> Floats:
        return self._by_chunk(np.arange(X.shape[0]), lambda rows: softmax(self._scores(X, rows)))

    def _best(self, X: Any, rows: Rows, threshold: float = 0.0) -> Codes:
        if len(rows) <= _FEW_ROWS:
            return best_classes(self._scores(X, rows), threshold)
        return self._by_chunk(rows, lambda part: best_classes(self._scores(X, part), threshold))

    def _by_chunk(self, rows: Rows, function: Callable[[Rows], Array]) -> Array:
        """Apply `function` to the rows a cache-sized piece at a time, and join the results."""
        parts = chunks(len(rows), min(self.n_features_in_, 128) + len(self.classes_))
        if len(parts) <= 1:
            return function(rows)
        sample = function(rows[:1])
        out = np.empty((len(rows), *sample.shape[1:]), sample.dtype)
        run_in_threads(lambda part: out.__setitem__(part, function(rows[part])), parts)
        return out


class ScoringLearner(Scoring, Learner):
    """A learner that scores."""


class ScoringRefitter(Refitter):
    """The refitter of a `ScoringLearner`. A subclass writes `_refit`."""

    model: ScoringLearner

    def predict(self, rows: Rows) -> Codes:
        return self.model._best(self.X, rows)

    def probabilities(self, rows: Rows) -> Floats:
        return self.model._by_chunk(rows, lambda part: softmax(self.model._scores(self.X, part)))

    def confident(self, rows: Rows, threshold: float) -> Codes:
        return self.model._best(self.X, rows, threshold)
