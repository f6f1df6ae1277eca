"""Quadratic discriminant analysis."""

from typing import Any

import numpy as np

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.blocks import row_block
from fewlabel._numerics.gaussian import class_whitening, log_density, shared_whitening
from fewlabel._numerics.moments import Moments, Products
from fewlabel.gaussian._base import GaussianClassifier


class QuadraticDiscriminantClassifier(GaussianClassifier):
    """Normal classes, each with its own covariance matrix.

    Covariances are unbiased: the divisor is the class's size less one. A singular one, as in a
    class with no more labels than columns, is shrunk toward the covariance that the classes
    share. A row's `loss` is minus the log of its class's prior times its density.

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
    covariances_ : ndarray of shape (n_classes, n_features, n_features)
        The covariances, before any shrinking.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[-0.1], [0], [0.1], [-5], [1], [5]]
    >>> model = fl.QuadraticDiscriminantClassifier().fit(X, ["narrow"] * 3 + ["wide"] * 3)
    >>> model.predict([[-3], [0], [3]]).tolist()
    ['wide', 'narrow', 'wide']
    """

    def _products(self) -> Products:
        return "by_class"

    def _fit_spread(self, moments: Moments) -> None:
        counts = moments.counts
        self.covariances_ = moments.class_scatters() / np.maximum(counts - 1, 1)[:, None, None]
        shared = shared_whitening(moments, moments.within_scatter() / counts.sum())
        classes = [
            class_whitening(covariance, count, shared)
            for covariance, count in zip(self.covariances_, counts, strict=True)
        ]
        self._roots = [whitening.root for whitening in classes]
        self._log_determinants = np.array([whitening.log_determinant for whitening in classes])

    def _scores(self, X: Any, rows: Rows) -> Floats:
        X, rows = row_block(X, rows)
        classes = zip(self.means_, self._roots, self._log_determinants, strict=True)
        return np.stack([log_density(X, rows, *one) for one in classes], 1) + np.log(self.priors_)
