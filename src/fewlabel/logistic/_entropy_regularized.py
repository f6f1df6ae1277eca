"""Logistic regression that avoids doubt on the unlabelled rows."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_number
from fewlabel._core.types import Codes
from fewlabel._fitting.refining import LinearRefining
from fewlabel._numerics.logistic import fit_logistic
from fewlabel._numerics.logistic_entropy import lower_entropy
from fewlabel.logistic._logistic import LogisticClassifier


class EntropyRegularizedLogistic(LinearRefining):
    """Logistic regression that also lowers the entropy of the unlabelled rows' probabilities.

    This moves the boundary into gaps between the rows. It minimises the objective of
    `LogisticClassifier` plus ``entropy_weight`` times the summed entropy, from the supervised fit
    to a local optimum. A row's `loss` is minus the log probability of its class. Sparse input stays
    sparse.

    Parameters
    ----------
    alpha : float, default=0.5
        The ridge penalty.
    entropy_weight : float, default=None
        The weight of each unlabelled row. None gives them together half the weight of the labelled
        rows, and at most 0.5 each. With much more, it is cheapest to put them all in one class.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never penalised.
    max_iter : int, default=1000
        The most steps.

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
    objective_ : float
        The summed loss, plus both penalties.
    n_iter_ : int
        The steps taken.

    References
    ----------
    Grandvalet, Y. and Bengio, Y. (2005). Semi-supervised learning by entropy minimization.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.EntropyRegularizedLogistic().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _accepts_sparse = True
    _reported = ("coef_", "intercept_", "objective_", "n_iter_")

    def __init__(
        self,
        alpha: float = 0.5,
        entropy_weight: float | None = None,
        fit_intercept: bool = True,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.entropy_weight = entropy_weight
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter

    def _check_params(self) -> None:
        LogisticClassifier(self.alpha, self.fit_intercept, self.max_iter)._check_params()
        if self.entropy_weight is not None:
            check_number("entropy_weight", self.entropy_weight, 0)

    def _refined(self, X: Any, codes: Codes) -> LogisticClassifier:
        model = self._ready(LogisticClassifier(self.alpha, self.fit_intercept, self.max_iter))
        fit = fit_logistic(
            X, codes, len(self.classes_), self.alpha, fit_intercept=self.fit_intercept
        )
        n_unlabeled, weight = int(np.count_nonzero(codes < 0)), self.entropy_weight
        if weight is None:
            weight = min((len(codes) - n_unlabeled) / max(n_unlabeled, 1), 1) / 2
        if n_unlabeled and weight:
            fit = lower_entropy(
                X, codes, fit, self.alpha, weight, self.fit_intercept, self.max_iter
            )
        model._keep(fit)
        return model
