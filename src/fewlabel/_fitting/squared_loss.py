"""What classifiers that regress class indicators share, from their outputs onwards."""

from typing import Any

import numpy as np

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._fitting.base import WithLoss
from fewlabel._fitting.kernel import Expansion
from fewlabel._fitting.learner import Scoring
from fewlabel._numerics.least_squares import by_class, noise_around, squared_errors
from fewlabel._numerics.scores import best_classes, softmax_keeping_best


class SquaredLoss(Scoring, WithLoss):
    """A regression on targets that are -1/2 and 1/2 for two classes, and one-hot for more.

    Its scores are the outputs over `_noise`, which treats them as targets plus normal noise.
    """

    _noise: float

    def decision_function(self, X: Any) -> Floats:
        """Give the regression's outputs.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            For two classes, one number a row, positive for ``classes_[1]``.
        """
        X = self._check_new(X)
        outputs = self._by_chunk(np.arange(len(X)), lambda rows: self._outputs(X, rows))
        return outputs[:, 1] if len(self.classes_) == 2 else outputs

    def _outputs(self, X: Any, rows: Rows) -> Floats:
        outputs = self._scores(X, rows)
        outputs *= self._noise
        return outputs

    def _loss(self, X: Any, codes: Codes) -> Floats:
        return self._by_chunk(
            np.arange(len(X)), lambda rows: squared_errors(self._outputs(X, rows), codes.take(rows))
        )


class KernelSquaredLoss(SquaredLoss):
    """One whose outputs are a kernel expansion."""

    def _keep(self, function: Expansion, values: Floats, codes: Codes) -> None:
        """Keep the function, given its values on the rows that it was fitted to."""
        outputs = by_class(values + function.offsets)
        best = best_classes(outputs)
        if self._semi_supervised:
            self._transduce(codes, best)
        self._function = function
        self._noise = noise_around(outputs, np.where(codes < 0, best, codes), len(codes))

    def _scores(self, X: Any, rows: Rows) -> Floats:
        return by_class(self._function.at(X[rows])) / self._noise

    def _predict_proba(self, X: Any) -> Floats:
        return self._by_chunk(
            np.arange(len(X)), lambda rows: softmax_keeping_best(self._scores(X, rows))
        )
