"""The nearest mean classifier."""

from typing import Any

import numpy as np

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.gaussian import LOG_TWO_PI, fallback_variances
from fewlabel._numerics.moments import Moments, Products
from fewlabel.gaussian._base import SharedCovarianceClassifier


class NearestMeanClassifier(SharedCovarianceClassifier):
    """Normal classes that share one variance in every direction.

    The priors count in the decision, so this is the nearest-centroid rule only when they are
    equal. A row's `loss` is minus the log of its class's prior times its density.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        The class probabilities, in sorted order of the labels. None uses the labelled shares.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    priors_ : ndarray of shape (n_classes,)
        The class probabilities.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    variance_ : float
        The maximum-likelihood variance, or a share of the total variance if that is zero.

    Examples
    --------
    >>> import fewlabel as fl
    >>> model = fl.NearestMeanClassifier().fit([[0], [2], [7], [9]], ["a", "a", "b", "b"])
    >>> model.means_.ravel().tolist(), model.predict([[4], [5]]).tolist()
    ([1.0, 8.0], ['a', 'b'])
    """

    def _products(self) -> Products:
        return "none"

    def _fit_spread(self, moments: Moments) -> None:
        variance = (moments.counts @ moments.class_variances()).mean() / moments.n_rows
        if variance <= 1e-13 * moments.total_variances().mean():
            variance = fallback_variances(moments).mean() or 1.0
        self._set_variance(float(variance))

    def _set_variance(self, variance: float) -> None:
        self.variance_ = variance
        center = self.priors_ @ self.means_
        self._set_scores(center, (self.means_ - center) / self.variance_)

    def _central_log_density(self, X: Any, rows: Rows) -> Floats:
        distances: Floats = np.square(X[rows] - self._center).sum(1) / self.variance_
        return -0.5 * (distances + len(self._center) * (LOG_TWO_PI + float(np.log(self.variance_))))
