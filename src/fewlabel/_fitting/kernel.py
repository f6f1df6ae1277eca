"""The `kernel` and `gamma` arguments that kernel methods share, and their limit on rows."""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.errors import InputError
from fewlabel._core.params import check_choice, check_number
from fewlabel._core.types import Array, Floats
from fewlabel._numerics.kernels import gaussian_kernel

MAX_KERNEL_BYTES = 4e9
_BLOCK_VALUES = 1 << 16


class Kernel(NamedTuple):
    """The product of rows if `gamma` is 0, and otherwise exp(-gamma * squared distance)."""

    gamma: float
    center: Floats
    """Distances are taken around this point, so that a large mean loses no precision."""

    def matrix(self, A: Array, B: Array) -> Floats:
        """Give the kernel between the rows of A and of B."""
        if self.gamma == 0:
            return np.asarray(A, float) @ np.asarray(B, float).T  # type: ignore[no-any-return]
        return gaussian_kernel(A - self.center, B - self.center, 1 / self.gamma)

    def expansion(self, rows: Array, weights: Floats, offsets: Floats) -> "Expansion":
        """Give the functions `matrix(X, rows) @ weights + offsets`, without the rows not needed."""
        if self.gamma == 0:
            return Expansion(self, None, rows.T @ weights, offsets)
        used = weights.any(1)
        return Expansion(self, np.asarray(rows[used], float), weights[used], offsets)


class Expansion(NamedTuple):
    """Functions of a row, one a column. Without a `support`, the weights are on the columns."""

    kernel: Kernel
    support: Floats | None
    weights: Floats
    offsets: Floats

    def at(self, X: Any) -> Floats:
        """Give their values, a block of rows at a time."""
        if self.support is None:
            return np.ascontiguousarray(X @ self.weights + self.offsets)
        values = np.empty((len(X), self.weights.shape[1]))
        step = max(_BLOCK_VALUES // max(len(self.support), 1), 128)
        for start in range(0, len(X), step):
            part = slice(start, start + step)
            values[part] = self.kernel.matrix(X[part], self.support) @ self.weights + self.offsets
        return values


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
