"""The `kernel` and `gamma` arguments that kernel methods share, and their limit on rows."""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.errors import InputError
from fewlabel._core.params import check_choice, check_number
from fewlabel._core.types import Array, Floats
from fewlabel._numerics.kernels import gaussian_kernel

MAX_KERNEL_BYTES = 4e9


class Kernel(NamedTuple):
    """The product of rows if `gamma` is 0, and otherwise exp(-gamma * squared distance)."""

    gamma: float
    center: Floats
    """Distances are taken around this point, so that a large mean loses no precision."""

    def matrix(self, A: Array, B: Array) -> Floats:
        """Give the kernel between the rows of A and of B."""
        if self.gamma == 0:
            return np.asarray(A, float) @ np.asarray(B, float).T
        return gaussian_kernel(A - self.center, B - self.center, 1 / self.gamma)


def check_kernel(estimator: Any) -> None:
    """Check an estimator's `kernel` and `gamma`."""
    check_choice("kernel", estimator.kernel, ["linear", "rbf"])
    if estimator.gamma is not None:
        check_number("gamma", estimator.gamma, 1e-300)


def learn_kernel(kind: str, gamma: float | None, X: Array) -> Kernel:
    """Without a `gamma`, take 1 over the mean squared distance between the rows of X."""
    if kind == "rbf" and gamma is None:
        gamma = 1 / (2 * float(X.var(0, dtype=float).sum()) or 1)
    return Kernel(float(gamma or 0) if kind == "rbf" else 0.0, X.mean(0, dtype=float))


def check_square_fits(estimator: object, n_rows: int, n_matrices: float, instead: str) -> None:
    """Refuse at once if `n_matrices` square matrices of doubles would be too large."""
    if (needed := 8 * n_matrices * n_rows**2) > MAX_KERNEL_BYTES:
        most = int((MAX_KERNEL_BYTES / (8 * n_matrices)) ** 0.5)
        raise InputError(
            f"{type(estimator).__name__} would need {needed / 1e9:,.1f} GB for {n_rows:,} rows, "
            f"and its limit is {MAX_KERNEL_BYTES / 1e9:g} GB ({most:,} rows). Use {instead}."
        )
