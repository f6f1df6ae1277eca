"""Implicitly constrained linear discriminant analysis."""

from typing import Any

from fewlabel._core.params import check_flag, check_integer, check_number
from fewlabel._core.types import Codes
from fewlabel._fitting.refining import Refining
from fewlabel._numerics.discriminant_criteria import labeled_loss
from fewlabel._numerics.discriminants import (
    free_discriminants,
)
from fewlabel._numerics.whitening import Whitening
from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier
from fewlabel.gaussian._semi_supervised import Start, refit_discriminant


class ICLinearDiscriminant(Refining):
    """The discriminant that suits the labelled rows best, among those that some labels give.

    Every soft labelling of the unlabelled rows gives a `LinearDiscriminantClassifier` of all rows.
    From the supervised probabilities, it descends to one whose loss on the labelled rows is locally
    least. A row's `loss` is minus the log of its class's prior times its density.

    Parameters
    ----------
    max_iter : int, default=1000
        The most steps.
    tol : float, default=1e-8
        It stops when the mean loss can fall by no more than this, to first order.
    supervised_priors : bool, default=False
        Whether to put the labelled shares in place of the priors at the end.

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
        The loss, summed over the labelled rows.
    n_iter_ : int
        The steps taken.

    References
    ----------
    Krijthe, J. H. and Loog, M. (2014). Implicitly constrained semi-supervised linear discriminant
    analysis.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.ICLinearDiscriminant().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _reported = ("priors_", "means_", "covariance_")

    def __init__(
        self, max_iter: int = 1000, tol: float = 1e-8, supervised_priors: bool = False
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.supervised_priors = supervised_priors

    def _check_params(self) -> None:
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)
        check_flag("supervised_priors", self.supervised_priors)

    def _refined(self, X: Any, codes: Codes) -> LinearDiscriminantClassifier:
        start = Start(self._ready(LinearDiscriminantClassifier()), X, codes)
        model, shares, self.n_iter_ = start.model, start.model.priors_, 1
        if codes.min() < 0:
            fits = free_discriminants(start.labeled, start.everything)
            sums, self.n_iter_, converged = start.soft_labels().minimize(
                start.rule(),
                labeled_loss(fits, start.labeled, start.center),
                self.tol,
                self.max_iter,
            )
            if not converged:
                self._warn_unconverged()
            refit_discriminant(start, fits, sums)
        self.objective_ = float(model._loss(X[codes >= 0], codes[codes >= 0]).sum())
        if self.supervised_priors:
            model.priors_ = shares
            model._set_whitening(Whitening(model._root, model._log_determinant))
        return model
