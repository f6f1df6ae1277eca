"""Gaussian naive Bayes."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_number
from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.gaussian import LOG_TWO_PI
from fewlabel._numerics.moments import Moments, Products
from fewlabel._numerics.scores import diagonal_scores
from fewlabel.gaussian._base import GaussianClassifier


class NaiveBayesClassifier(GaussianClassifier):
    """Normal classes with independent columns; the model of scikit-learn's ``GaussianNB``.

    A row's `loss` is minus the log of its class's prior times its density.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        The class probabilities, in sorted order of the labels. None uses the labelled shares.
    var_smoothing : float, default=1e-9
        The share of the largest column's variance that is added to every variance.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    priors_ : ndarray of shape (n_classes,)
        The class probabilities.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    variances_ : ndarray of shape (n_classes, n_features)
        The maximum-likelihood variances, with smoothing.

    Examples
    --------
    >>> import fewlabel as fl
    >>> model = fl.NaiveBayesClassifier().fit([[0], [2], [6], [8]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[4]]).round(3).tolist()
    [[0.5, 0.5]]
    """

    def __init__(self, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _check_params(self) -> None:
        check_number("var_smoothing", self.var_smoothing, 0)

    def _products(self) -> Products:
        return "none"

    def _fit_spread(self, moments: Moments) -> None:
        total = moments.total_variances()
        largest = total.max() or 1.0
        variances = moments.class_variances() + self.var_smoothing * largest
        # Without smoothing, a column that is constant in a class would have no density.
        self.variances_ = np.maximum(variances, 1e-14 * np.where(total > 0, total, largest))
        self._precisions = 1 / self.variances_
        self._offsets = np.log(self.priors_) - 0.5 * (np.log(self.variances_) + LOG_TWO_PI).sum(1)

    def _scores(self, X: Any, rows: Rows) -> Floats:
        return diagonal_scores(X, rows, self.means_, self._precisions, self._offsets)
