"""The supervised least-squares classifier."""

from typing import Any

from fewlabel._core.params import check_flag, check_number
from fewlabel._core.types import Floats, Rows
from fewlabel._fitting.moment_learner import MomentLearner
from fewlabel._fitting.squared_loss import SquaredLoss
from fewlabel._numerics.least_squares import NormalEquations, Solution
from fewlabel._numerics.moments import Moments, Products
from fewlabel._numerics.scores import linear_scores


class LeastSquaresClassifier(MomentLearner, SquaredLoss):
    """Linear regression on class indicators.

    It minimises the mean squared error plus ``alpha`` times the squared coefficients. The
    targets are -1/2 and 1/2 for two classes and one-hot for more, and a row's `loss` is its
    squared distance from its target. Probabilities treat the outputs as targets plus normal
    noise of the residual variance.

    Parameters
    ----------
    alpha : float, default=0.0
        The ridge penalty. scikit-learn's ``alpha`` is this times the number of labelled rows.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never penalised.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients. Where columns are collinear, the shortest in standardised columns.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.

    Examples
    --------
    >>> import fewlabel as fl
    >>> model = fl.LeastSquaresClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", None])
    >>> model.predict([[0.5], [6]]).tolist()
    ['a', 'b']
    """

    def __init__(self, alpha: float = 0.0, fit_intercept: bool = True) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept

    @property
    def coef_(self) -> Floats:
        return self._reported(self._weights * self._noise)

    @property
    def intercept_(self) -> Floats:
        return self._reported((self._offsets - self._weights @ self._center) * self._noise)

    def _check_params(self) -> None:
        check_number("alpha", self.alpha, 0)
        check_flag("fit_intercept", self.fit_intercept)

    def _products(self) -> Products:
        return "pooled"

    def _fit_moments(self, moments: Moments, reusable: NormalEquations | None) -> NormalEquations:
        equations = reusable
        # Rows are only ever added, so the same count means the same rows.
        if equations is None or equations.n_rows != moments.n_rows:
            equations = NormalEquations(moments, self.alpha, self.fit_intercept)
        self._keep(equations.solve(moments))
        return equations

    def _keep(self, solution: Solution) -> None:
        self._center, weights, offsets, self._noise = solution
        self._weights, self._offsets = weights / self._noise, offsets / self._noise

    def _scores(self, X: Any, rows: Rows) -> Floats:
        return linear_scores(X, rows, self._center, self._weights, self._offsets)

    def _reported(self, by_class: Floats) -> Floats:
        return by_class[1:] if len(self.classes_) == 2 else by_class
