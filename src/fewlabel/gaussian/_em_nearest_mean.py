"""The nearest mean classifier, by expectation maximisation."""

from typing import Any

from fewlabel._core.params import check_integer, check_number
from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.refining import PartitionRefining
from fewlabel._numerics.discriminants import (
    linear_rule,
    shares_and_means,
    spherical_variance,
)
from fewlabel._numerics.partitions import Partitions
from fewlabel.gaussian._nearest_mean import NearestMeanClassifier
from fewlabel.gaussian._semi_supervised import Start


class EMNearestMean(PartitionRefining):
    """`NearestMeanClassifier`, fitted to all rows by expectation maximisation.

    From the supervised fit, it alternates between the unlabelled rows' class probabilities and a
    fit to all rows weighted by them, which never lowers the likelihood. It helps if the classes are
    such normal clusters, and can do harm if they are not. A row's `loss` is minus the log of its
    class's prior times its density.

    Parameters
    ----------
    tol : float, default=1e-4
        It stops when no probability changes by more than this.
    max_iter : int, default=1000
        The most refits.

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
    variance_ : float
        The variance in every direction.
    n_iter_ : int
        The refits made.

    References
    ----------
    Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from incomplete data
    via the EM algorithm.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.EMNearestMean().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _reported = ("priors_", "means_", "variance_")

    def __init__(self, tol: float = 1e-4, max_iter: int = 1000) -> None:
        self.tol = tol
        self.max_iter = max_iter

    def _check_params(self) -> None:
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)

    def _refined(
        self, X: Any, codes: Codes, partitions: Partitions | None = None
    ) -> NearestMeanClassifier:
        start = Start(self._ready(NearestMeanClassifier()), X, codes, partitions)
        self.n_iter_ = 1
        if codes.min() >= 0 and partitions is None:
            return start.model
        total = float(start.everything.total_variances().mean())

        def refit(sums: Floats) -> Floats:
            priors, means = shares_and_means(sums)
            return linear_rule(priors, means, means / spherical_variance(sums, total))

        sums, self.n_iter_, converged = start.expectation_maximization(
            refit, self.tol, self.max_iter
        )
        if not converged:
            self._warn_unconverged()
        start.move_means(sums)
        start.model._set_variance(spherical_variance(sums, total))
        return start.model
