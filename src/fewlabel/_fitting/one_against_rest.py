"""Classifiers made of two-class machines, each of which sets one class against the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._fitting.base import WithLoss
from fewlabel._fitting.kernel import Expansion
from fewlabel._fitting.learner import Scoring
from fewlabel._numerics.least_squares import by_class
from fewlabel._numerics.scores import best_classes, softmax_keeping_best
from fewlabel._numerics.threads import in_threads, one_blas_thread


def class_signs(codes: Codes, n_classes: int) -> Floats:
    """Give each machine's labels as a row: 1 for its class, -1 for the rest, 0 for none.

    Two classes need one machine, whose class is the second.
    """
    own = np.arange(int(n_classes == 2), n_classes)[:, None]
    return np.where(codes == own, 1.0, np.where(codes >= 0, -1.0, 0.0))


class Machine(NamedTuple):
    """One fitted machine. `votes` decide the training rows, and are usually its outputs there."""

    weights: Floats
    offset: float
    votes: Floats
    n_iter: int
    converged: bool


class OneAgainstRest(Scoring, WithLoss):
    """A semi-supervised margin classifier. Its `_fit` sets `_function` from `_machines`."""

    _semi_supervised = True
    _function: Expansion

    def decision_function(self, X: Any) -> Floats:
        """Give each machine's output, which is -1 or 1 at the edges of its margin.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            For two classes, one number a row, positive for ``classes_[1]``.
        """
        decisions = self._decisions(self._check_new(X))
        return decisions[:, 0] if len(self.classes_) == 2 else decisions

    def _machines(
        self, codes: Codes, fit: Callable[[int, Floats], Machine], remedy: str
    ) -> tuple[Floats, Floats]:
        """Fit to each machine's number and signs. Give their weights, as columns, and offsets."""
        signs = class_signs(codes, len(self.classes_))
        with one_blas_thread():
            machines = list(in_threads(lambda i: fit(i, signs[i]), range(len(signs))))
        weights, offsets, votes, n_iter, converged = zip(*machines, strict=True)
        if hasattr(self, "max_iter"):
            self.n_iter_ = max(n_iter)
        if not all(converged):
            self._warn_unconverged(remedy)
        self._transduce(codes, best_classes(by_class(np.column_stack(votes))))
        return np.column_stack(weights), np.array(offsets)

    def _decisions(self, X: Any) -> Floats:
        return self._by_chunk(np.arange(X.shape[0]), lambda rows: self._function.at(X[rows]))

    def _scores(self, X: Any, rows: Rows) -> Floats:
        # A row on the edge of the margin gets a probability near 0.9.
        return by_class(self._function.at(X[rows]))

    def _predict_proba(self, X: Any) -> Floats:
        return self._by_chunk(
            np.arange(X.shape[0]), lambda rows: softmax_keeping_best(self._scores(X, rows))
        )

    def _loss(self, X: Any, codes: Codes) -> Floats:
        margins = self._decisions(X) * class_signs(codes, len(self.classes_)).T
        return self._margin_loss(margins).sum(1)  # type: ignore[no-any-return]

    def _margin_loss(self, margins: Floats) -> Floats:
        return np.maximum(1 - margins, 0)
