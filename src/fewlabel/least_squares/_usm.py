"""Least squares with updated second moments."""

from typing import Any

from fewlabel._core.params import check_number
from fewlabel._core.types import Codes
from fewlabel._fitting.refining import LinearRefining
from fewlabel.least_squares._least_squares import LeastSquaresClassifier
from fewlabel.least_squares._regression import WhiteRegression


class USMLeastSquares(LinearRefining):
    """Least squares that takes the columns' mean and covariance from all rows.

    Only the columns' covariance with the centred targets comes from the labelled rows. This helps
    most when there are about as many labels as columns. Targets, `loss` and probabilities are as in
    `LeastSquaresClassifier`.

    Parameters
    ----------
    alpha : float, default=0.0
        The ridge penalty. With no more rows than columns, 0 would give every unlabelled row the
        same output, so it then stands for the sum of the variances over the number of rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.

    References
    ----------
    Shaffer, J. P. (1991). The Gauss-Markov theorem and random regressors.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.USMLeastSquares().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(self, alpha: float = 0.0) -> None:
        self.alpha = alpha

    def _check_params(self) -> None:
        check_number("alpha", self.alpha, 0)

    def _refined(self, X: Any, codes: Codes) -> LeastSquaresClassifier:
        (n, d), alpha = X.shape, self.alpha
        if n <= d and not alpha:
            alpha = float(X.var(0, dtype=float).sum()) / n
        white = WhiteRegression(X, codes, len(self.classes_), alpha)
        mean = white.targets.mean(1)
        weights = (white.targets - mean[:, None]) @ white.labeled.T / white.labeled.shape[1]
        weights[:, -1] = mean
        model = self._ready(LeastSquaresClassifier())
        model._keep(white.solution(weights))
        return model
