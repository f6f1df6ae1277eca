"""Linear discriminant analysis."""

from typing import Any

import numpy as np

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.gaussian import log_density, shared_whitening
from fewlabel._numerics.moments import Moments, Products
from fewlabel._numerics.whitening import Whitening
from fewlabel.gaussian._base import SharedCovarianceClassifier


class LinearDiscriminantClassifier(SharedCovarianceClassifier):
    """Normal classes that share one covariance matrix, fitted by maximum likelihood.

    Constant and collinear columns are ignored. If the covariance is singular beyond that, as
    with fewer labels than columns, it is shrunk toward its diagonal. A row's `loss` is minus
    the log of its class's prior times its density.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        The class probabilities, in sorted order of the labels. None uses the labelled shares.
        They also weight the classes' covariances.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    priors_ : ndarray of shape (n_classes,)
        The class probabilities.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    covariance_ : ndarray of shape (n_features, n_features)
        The covariance, before any shrinking.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0, 1], [1, 0], [1, 2], [5, 6], [6, 5], [7, 7]]
    >>> model = fl.LinearDiscriminantClassifier().fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.predict([[2, 2], [5, 5]]).tolist()
    [0, 1]
    """

    def _products(self) -> Products:
        return "pooled" if self.priors is None else "by_class"

    def _fit_spread(self, moments: Moments) -> None:
        if self.priors is None:
            self.covariance_ = moments.within_scatter() / moments.n_rows
        else:
            weights = self.priors_ / moments.counts
            self.covariance_ = np.tensordot(weights, moments.class_scatters(), 1)
        self._set_whitening(shared_whitening(moments, self.covariance_))

    def _set_whitening(self, whitening: Whitening) -> None:
        self._root, self._log_determinant = whitening
        center = self.priors_ @ self.means_
        self._set_scores(center, (self.means_ - center) @ self._root.T @ self._root)

    def _central_log_density(self, X: Any, rows: Rows) -> Floats:
        return log_density(X, rows, self._center, self._root, self._log_determinant)
