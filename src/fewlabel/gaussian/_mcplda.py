"""Maximum contrastive pessimistic likelihood for linear discriminant analysis."""

import copy
from typing import Any

import numpy as np

from fewlabel._core.params import check_integer, check_number
from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._fitting.refining import Refining
from fewlabel._numerics.discriminant_criteria import likelihood_gain
from fewlabel._numerics.discriminants import (
    anchored_discriminants,
)
from fewlabel._numerics.whitening import Whitening
from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier
from fewlabel.gaussian._semi_supervised import Start, refit_discriminant


class MCPLDA(Refining):
    """The discriminant that gains most likelihood over the supervised one, under the worst labels.

    Its loss on the training rows is never larger than that of `LinearDiscriminantClassifier`,
    whatever the hidden labels are. That says nothing of the error rate. A row's `loss` is minus the
    log of its class's prior times its density.

    Parameters
    ----------
    max_iter : int, default=1000
        The most steps.
    tol : float, default=1e-8
        It stops when `objective_` is within this of the best possible.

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
    objective_ : float
        The gain in mean log-likelihood under the worst labels. It is never negative.
    n_iter_ : int
        The steps taken.

    References
    ----------
    Loog, M. (2016). Contrastive pessimistic likelihood estimation for semi-supervised
    classification.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.MCPLDA().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _reported = ("priors_", "means_", "covariance_")

    def __init__(self, max_iter: int = 1000, tol: float = 1e-8) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def _check_params(self) -> None:
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)

    def _refined(self, X: Any, codes: Codes) -> LinearDiscriminantClassifier:
        start = Start(self._ready(LinearDiscriminantClassifier()), X, codes)
        supervised, self.objective_, self.n_iter_ = copy.copy(start.model), 0.0, 1
        if codes.min() >= 0:
            return supervised
        anchor = Whitening(supervised._root, supervised._log_determinant)
        fits = anchored_discriminants(anchor, start.everything, len(self.classes_))
        sums, self.n_iter_, converged = start.soft_labels().minimize(
            start.rule(), likelihood_gain(fits, start.rule()), self.tol, self.max_iter
        )
        if not converged:
            self._warn_unconverged()
        model = refit_discriminant(start, fits, sums)

        def worst_gains(rows: Rows) -> Floats:
            gains, given = model._log_joint(X, rows) - supervised._log_joint(X, rows), codes[rows]
            return np.where(given < 0, gains.min(1), gains[np.arange(len(rows)), given])

        gain = float(model._by_chunk(np.arange(len(X)), worst_gains).mean())
        # The promise holds even where the search was cut short.
        self.objective_ = max(0.0, gain)
        return model if gain >= 0 else supervised
