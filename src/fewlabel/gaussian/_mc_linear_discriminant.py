"""Moment-constrained linear discriminant analysis."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_choice
from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.refining import Refining
from fewlabel._numerics.gaussian import shared_whitening, usable_covariance
from fewlabel._numerics.whitening import whitening
from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier
from fewlabel.gaussian._semi_supervised import Start


class MCLinearDiscriminant(Refining):
    """`LinearDiscriminantClassifier`, transformed to have the mean and covariance of all rows.

    One linear map moves the class means and their covariance, so that the covariances within and
    between the classes add up to that of all rows. A row's `loss` is minus the log of its class's
    prior times its density.

    Parameters
    ----------
    method : {"invariant", "closedform"}, default="invariant"
        The map. "invariant" (Loog, 2014) does not depend on the columns' units. "closedform" (Loog,
        2012) is a product of the covariances' symmetric roots.
    priors : array-like of shape (n_classes,), default=None
        The class probabilities, in sorted order of the labels. None uses the labelled shares.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    priors_ : ndarray of shape (n_classes,)
        The class probabilities.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    covariance_ : ndarray of shape (n_features, n_features)
        The covariance, before any shrinking.

    References
    ----------
    Loog, M. (2014). Semi-supervised linear discriminant analysis through moment-constraint
    parameter estimation.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.MCLinearDiscriminant().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _reported = ("priors_", "means_", "covariance_")

    def __init__(self, method: str = "invariant", priors: Any = None) -> None:
        self.method = method
        self.priors = priors

    def _check_params(self) -> None:
        check_choice("method", self.method, ["invariant", "closedform"])

    def _refined(self, X: Any, codes: Codes) -> LinearDiscriminantClassifier:
        start = Start(self._ready(LinearDiscriminantClassifier(self.priors)), X, codes)
        model, labeled, total = start.model, start.labeled, start.everything.total_covariance()
        if codes.min() >= 0:
            return model
        within = usable_covariance(labeled, model.covariance_)[0]
        own = labeled.total_covariance() + within - model.covariance_
        if self.method == "invariant":
            root = whitening(own, own.diagonal() * (labeled.total_variances() > 0)).root
            transform = total @ root.T @ _power(root @ total @ root.T, -0.5) @ root
        else:
            transform = _power(total, 0.5) @ _power(own, -0.5)
        model.means_ = start.center + (model.means_ - labeled.mean()) @ transform.T
        # Where only unlabelled rows vary, all of the variance is within the classes.
        model.covariance_ = total - transform @ (own - within) @ transform.T
        model._set_whitening(shared_whitening(start.everything, model.covariance_))
        return model


def _power(matrix: Floats, exponent: float) -> Floats:
    """Raise a covariance to a power, leaving out its null space."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-14 * values.max(initial=0)
    return vectors[:, kept] * values[kept] ** exponent @ vectors[:, kept].T  # type: ignore[no-any-return]
