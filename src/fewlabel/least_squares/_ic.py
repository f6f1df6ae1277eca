"""Implicitly constrained least squares."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_choice, check_number
from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.refining import LinearRefining
from fewlabel._numerics.simplex import project
from fewlabel._numerics.soft_least_squares import nearest_sums
from fewlabel.least_squares._least_squares import LeastSquaresClassifier
from fewlabel.least_squares._regression import WhiteRegression


class ICLeastSquares(LinearRefining):
    """The least-squares fit nearest to the supervised one, among those that some labels give.

    Every soft labelling of the unlabelled rows gives a fit to all rows, and the true labels give
    one of them. Without penalties, the "semisupervised" projection therefore never has a larger
    loss on the training rows than `LeastSquaresClassifier`, whatever the hidden labels are.
    Targets, `loss` and probabilities are as in `LeastSquaresClassifier`.

    Parameters
    ----------
    projection : {"supervised", "semisupervised", "euclidean"}, default="supervised"
        How nearness is measured: by the outputs on the labelled rows, by those on all rows, or by
        the coefficients and intercept.
    alpha : float, default=0.0
        The ridge penalty of the fits to all rows.
    alpha_supervised : float, default=0.0
        The ridge penalty of the supervised fit.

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
    Krijthe, J. H. and Loog, M. (2015). Implicitly constrained semi-supervised least squares
    classification.

    Krijthe, J. H. and Loog, M. (2016). Projected estimators for robust semi-supervised
    classification.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.ICLeastSquares().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self, projection: str = "supervised", alpha: float = 0.0, alpha_supervised: float = 0.0
    ) -> None:
        self.projection = projection
        self.alpha = alpha
        self.alpha_supervised = alpha_supervised

    def _check_params(self) -> None:
        check_choice("projection", self.projection, ["supervised", "semisupervised", "euclidean"])
        check_number("alpha", self.alpha, 0)
        check_number("alpha_supervised", self.alpha_supervised, 0)

    def _refined(self, X: Any, codes: Codes) -> LeastSquaresClassifier:
        white = WhiteRegression(X, codes, len(self.classes_), self.alpha)
        rows, supervised = white.unlabeled(), white.supervised(self.alpha_supervised)
        metric = self._metric(white)
        goal = len(codes) * (supervised - white.pull) @ metric
        labels, _, converged = nearest_sums(metric.T @ rows, goal, project(supervised @ rows))
        if not converged:
            self._warn_unconverged("Standardise the columns.")
        model = self._ready(LeastSquaresClassifier())
        model._keep(white.solution(white.pull + labels @ rows.T / len(codes)))
        return model

    def _metric(self, white: WhiteRegression) -> Floats:
        """Give a matrix whose product with a difference of weights has the length to minimise."""
        if self.projection == "semisupervised":
            return np.eye(len(white.labeled))
        factor = white.to_coefficients()
        if self.projection == "supervised":
            ridge = np.sqrt(self.alpha_supervised * white.labeled.shape[1])
            factor = np.hstack([white.labeled, ridge * factor[:, :-1]]) if ridge else white.labeled
        return np.asarray(np.linalg.qr(factor.T, "r")).T
