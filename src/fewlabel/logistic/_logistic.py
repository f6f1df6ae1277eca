"""The supervised logistic classifier."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fewlabel._core.params import check_flag, check_integer, check_number
from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._fitting.base import WithLoss
from fewlabel._fitting.learner import Refitter, ScoringLearner, ScoringRefitter
from fewlabel._numerics.logistic import MAX_ITER, TOL, LogisticFit, LogisticSolver, logistic_scores
from fewlabel._numerics.logistic_loss import row_losses

_UNCONVERGED = {
    "separable": "A class can be separated from the others, and alpha={model.alpha:g} does not "
    "hold the coefficients back, so their size is arbitrary. Raise alpha.",
    "max_iter": "Logistic regression stopped at max_iter={model.max_iter} before it converged. "
    "Raise max_iter or alpha.",
    "stalled": "Rounding stopped logistic regression before it reached tol={model.tol:g}. "
    "Raise tol or alpha, or standardise the columns.",
}


class LogisticClassifier(ScoringLearner, WithLoss):
    """Logistic regression with a ridge penalty; multinomial for more than two classes.

    It minimises the sum of the rows' losses plus ``alpha`` times the squared coefficients. A
    row's `loss` is minus the log probability of its class. The solver needs no scaling of the
    columns, though the penalty depends on their units. Sparse input stays sparse.

    Parameters
    ----------
    alpha : float, default=0.5
        The ridge penalty. scikit-learn's ``C`` is ``1 / (2 * alpha)``.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never penalised.
    max_iter : int, default=1000
        The most steps of the solver.
    tol : float, default=1e-10
        The solver stops when a step would lower the objective by less than this share of it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients. With more than two classes, each column sums to zero.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.
    objective_ : float
        The summed loss plus the penalty.
    n_iter_ : int
        The solver's steps over all labelled rows.

    Warns
    -----
    ConvergenceWarning
        If the solver stopped early, or if ``alpha=0`` and a class is separable.

    Examples
    --------
    >>> import fewlabel as fl
    >>> model = fl.LogisticClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict([[0.5], [6]]).tolist()
    ['a', 'b']
    >>> model.predict_proba([[2.5]]).round(3).tolist()
    [[0.5, 0.5]]
    """

    _accepts_sparse = True

    def __init__(
        self,
        alpha: float = 0.5,
        fit_intercept: bool = True,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    @property
    def coef_(self) -> Floats:
        return self._reported(self._weights)

    @property
    def intercept_(self) -> Floats:
        return self._reported(self._offsets - (self._weights * self._center).sum(1))

    def decision_function(self, X: Any) -> Floats:
        """Give the linear scores, whose softmax is the probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Any rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            For two classes, one number a row: the log odds of ``classes_[1]``.
        """
        X = self._check_new(X)
        scores = self._by_chunk(np.arange(X.shape[0]), lambda rows: self._scores(X, rows))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _check_params(self) -> None:
        check_number("alpha", self.alpha, 0, 1e100)
        check_flag("fit_intercept", self.fit_intercept)
        check_integer("max_iter", self.max_iter, 1)
        check_number("tol", self.tol, 0, 1)

    def _refitter(self, X: Any) -> Refitter:
        return _WarmRefitter(self, X)

    def _keep(self, fit: LogisticFit) -> None:
        self._center, self._weights, self._offsets, self.objective_, self.n_iter_, status = fit
        if status != "converged":
            warnings.warn(_UNCONVERGED[status].format(model=self), ConvergenceWarning, stacklevel=6)

    def _scores(self, X: Any, rows: Rows) -> Floats:
        return logistic_scores(X, rows, self._center, self._weights, self._offsets)

    def _loss(self, X: Any, codes: Codes) -> Floats:
        def losses(rows: Rows) -> Floats:
            return row_losses(self._scores(X, rows).T.copy(), codes.take(rows))[0]

        return self._by_chunk(np.arange(X.shape[0]), losses)

    def _reported(self, by_class: Floats) -> Floats:
        return by_class[1:] - by_class[:1] if len(self.classes_) == 2 else by_class


class _WarmRefitter(ScoringRefitter):
    model: LogisticClassifier

    def __init__(self, model: LogisticClassifier, X: Any) -> None:
        super().__init__(model, X)
        self._solver = LogisticSolver(
            X, len(model.classes_), model.alpha, model.fit_intercept, model.tol, model.max_iter
        )
        self._last: LogisticFit | None = None

    def _refit(self, rows: Rows, previous: Codes, codes: Codes) -> None:
        self._last = self._solver.solve(rows.compress(previous < 0), self.codes, self._last)
        self.model._keep(self._last)
