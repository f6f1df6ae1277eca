"""The supervised kernel least-squares classifier."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from fewlabel._core.params import check_number
from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.kernel import (
    Expansion,
    Kernel,
    check_kernel,
    check_square_fits,
    learn_kernel,
)
from fewlabel._fitting.squared_loss import KernelSquaredLoss
from fewlabel._numerics.least_squares import class_targets
from fewlabel._numerics.threads import one_blas_thread


class KernelLeastSquaresClassifier(KernelSquaredLoss):
    """Kernel ridge regression on centred class indicators.

    It minimises the labelled rows' mean squared error plus ``alpha`` times the function's squared
    norm. The RBF kernel holds a matrix over all pairs of labelled rows, and refuses more than about
    15,000. Targets, `loss` and probabilities are as in `LeastSquaresClassifier`.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="rbf"
        The kernel. The linear one has no intercept, so centre the columns for it.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    alpha : float, default=0.01
        The ridge penalty, above 0.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X, y = [[0], [1], [4], [5], [9]], ["a", "a", "b", "b", "a"]
    >>> fl.KernelLeastSquaresClassifier(gamma=0.2).fit(X, y).predict([[4.5], [8]]).tolist()
    ['b', 'a']
    """

    def __init__(
        self, kernel: str = "rbf", gamma: float | None = None, alpha: float = 0.01
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha

    def _check_params(self) -> None:
        check_kernel(self)
        check_number("alpha", self.alpha, 1e-12)

    @one_blas_thread()
    def _fit(self, X: Any, codes: Codes) -> None:
        X, codes = np.asarray(X[codes >= 0], float), codes[codes >= 0]
        size = min(X.shape) if self.kernel == "linear" else len(X)
        check_square_fits(self, size, 2, "LeastSquaresClassifier")
        kernel = learn_kernel(self.kernel, self.gamma, X)
        function = kernel_regression(
            kernel, X, class_targets(codes, len(self.classes_)), self.alpha
        )
        self._keep(function, function.at(X) - function.offsets, codes)


def kernel_regression(kernel: Kernel, X: Floats, targets: Floats, alpha: float) -> Expansion:
    """Fit to the centred targets, through the columns if the kernel is linear and they are few."""
    mean, primal = targets.mean(0), kernel.gamma == 0 and X.shape[1] < len(X)
    system = X.T @ X if primal else kernel.matrix(X, X)
    # Rounding must not make the system indefinite where the columns are very large.
    system.flat[:: len(system) + 1] += np.maximum(len(X) * alpha, 1e-13 * system.diagonal())
    sides = X.T @ (targets - mean) if primal else targets - mean
    weights = np.array(lapack.dposv(system.T, sides, overwrite_a=True)[1], order="C")
    return Expansion(kernel, None, weights, mean) if primal else kernel.expansion(X, weights, mean)
