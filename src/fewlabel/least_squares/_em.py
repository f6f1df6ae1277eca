"""Least squares with the labels that fit best."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_choice, check_integer, check_number
from fewlabel._core.types import Codes, Rows
from fewlabel._fitting.learner import Refitter
from fewlabel._fitting.partitioned import PartitionedFit
from fewlabel._fitting.pseudo_labeling import Relabel, play_rounds, pseudo_label
from fewlabel._fitting.refining import LinearRefining, PartitionRefining
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.projected_labels import PartitionedLabels, ProjectedLabels
from fewlabel._numerics.soft_least_squares import best_fit
from fewlabel.least_squares._least_squares import LeastSquaresClassifier
from fewlabel.least_squares._regression import WhiteRegression

_MAX_COEFFICIENTS = 1_000


class EMLeastSquares(LinearRefining, PartitionRefining):
    """Least squares that also chooses the unlabelled rows' targets, to fit as well as it can.

    It minimises the squared error summed over all rows, plus the number of labels times ``alpha``
    times the squared coefficients. Targets, `loss` and probabilities are as in
    `LeastSquaresClassifier`.

    Parameters
    ----------
    labels : {"soft", "hard"}, default="soft"
        Whether a target may lie between the classes' own. The soft problem is convex, and solved by
        Newton's method. The hard one is self-learning, which finds a local optimum.
    alpha : float, default=0.0
        The ridge penalty.
    tol : float, default=1e-9
        With soft labels, it stops when imputing and refitting would change the outputs by less than
        this, as a root mean square. With hard ones, it stops when none changes.
    max_iter : int, default=1000
        The most refits.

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
    n_iter_ : int
        The refits made.

    References
    ----------
    Krijthe, J. H. and Loog, M. (2016). Optimistic semi-supervised least squares classification.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.EMLeastSquares().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self, labels: str = "soft", alpha: float = 0.0, tol: float = 1e-9, max_iter: int = 1000
    ) -> None:
        self.labels = labels
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter

    def _check_params(self) -> None:
        check_choice("labels", self.labels, ["soft", "hard"])
        check_number("alpha", self.alpha, 0)
        check_number("tol", self.tol, 0)
        check_integer("max_iter", self.max_iter, 1)

    def _fits_by_partition(self, n_classes: int, n_columns: int) -> bool:
        # Newton's method adds up a square matrix with a row for each coefficient.
        return self.labels == "hard" or n_classes * n_columns <= _MAX_COEFFICIENTS

    def _refined(
        self, X: Any, codes: Codes, partitions: Partitions | None = None
    ) -> LeastSquaresClassifier:
        model = self._ready(LeastSquaresClassifier(self.alpha))
        n_rows = len(codes) + (partitions.n_rows if partitions else 0)
        alpha = self.alpha * np.count_nonzero(codes >= 0) / n_rows  # for the mean over all rows
        if self.labels == "soft":
            white = WhiteRegression(X, codes, len(self.classes_), float(alpha), partitions)
            start = white.supervised(self.alpha)
            labels = (
                PartitionedLabels(partitions, white.whitener(), start)
                if partitions
                else ProjectedLabels(white.unlabeled(), 0.0, start)
            )
            weights, n_refits, converged = best_fit(
                labels, n_rows, white.pull, start, self.tol, self.max_iter
            )
            model._keep(white.solution(weights))
        else:
            if partitions:
                fit = PartitionedFit(model, X, codes, partitions)
                model.alpha = float(alpha)
                n_rounds, reason = play_rounds(lambda _: fit.relabel(), self.max_iter)
            else:
                rule = _RelabelWithPenalty(codes, float(alpha))
                n_rounds, reason = pseudo_label(model._refitter(X), codes, rule, self.max_iter)
            converged = reason != "max_iter"
            n_refits = n_rounds - converged
        self.n_iter_ = max(n_refits, 1)
        if not converged:
            self._warn_unconverged()
        return model


class _RelabelWithPenalty(Relabel):
    """Once the unlabelled rows count in the mean error, the same penalty needs another alpha."""

    def __init__(self, codes: Codes, alpha: float) -> None:
        super().__init__(codes)
        self._alpha = alpha

    def propose(self, refitter: Refitter, round_number: int) -> tuple[Rows, Codes]:
        refitter.model.alpha = self._alpha
        return super().propose(refitter, round_number)
