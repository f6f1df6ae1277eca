"""Least-squares classification from moments."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Codes, Floats
from fewlabel._numerics.jit import vector_kernel
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.whitening import whitening


def class_targets(codes: Codes, n_classes: int) -> Floats:
    """Give one-hot targets, or one column of ±1/2 for two classes."""
    targets: Floats = np.array([[-0.5], [0.5]]) if n_classes == 2 else np.eye(n_classes)
    return targets.take(codes, axis=0)


def by_class(outputs: Floats) -> Floats:
    """Give a last axis with a place for each class: for two, the one output and its negative."""
    return np.concatenate([-outputs, outputs], axis=-1) if outputs.shape[-1] == 1 else outputs


def residual_variance(squares: float, freedom: float, n_classes: int) -> float:
    """Give the noise, from the sum of squared residuals over every class's output."""
    # One imagined row with the variance of pure guessing keeps an exact fit from certainty.
    guessing = 1 / n_classes
    return min((max(squares, 0) / (n_classes - 1) + guessing) / (max(freedom, 0) + 1), guessing)


def noise_around(outputs: Floats, codes: Codes, freedom: float) -> float:
    """Give the noise of some outputs around these classes' targets. The outputs are overwritten."""
    n_classes = outputs.shape[1]
    squares = float(squared_errors(outputs, codes).sum()) * (2 if n_classes == 2 else 1)
    return residual_variance(squares, freedom, n_classes)


def squared_errors(outputs: Floats, codes: Codes) -> Floats:
    """Squared distances from the targets: one-hot, or ±1/2 in one output for two classes."""
    if outputs.shape[1] == 2:
        return np.square(outputs[:, 1] + 0.5 - codes)
    outputs[np.arange(len(codes)), codes] -= 1
    return np.einsum("ij,ij->i", outputs, outputs)  # type: ignore[no-any-return]


class Solution(NamedTuple):
    """Outputs are `(x - center) @ weights.T + offsets`; `noise` is their residual variance."""

    center: Floats
    weights: Floats
    offsets: Floats
    noise: float


class NormalEquations:
    """The factorised left-hand side, which holds as long as the same rows are counted.

    Where columns are collinear, the solution is the shortest in standardised columns. In the
    coordinates `(x - center) @ root.T`, the left-hand side is the identity.
    """

    def __init__(self, moments: Moments, alpha: float, fit_intercept: bool) -> None:
        self.n_rows, self._alpha, self._fit_intercept = moments.n_rows, alpha, fit_intercept
        mean = moments.centered_mean()
        matrix, sizes = moments.total_covariance(), moments.total_variances()
        if fit_intercept:
            self.center, self._center_less_shift = moments.shift + mean, mean
        else:
            mean += moments.shift
            matrix += np.multiply.outer(mean, mean)
            sizes += mean**2
            self.center, self._center_less_shift = np.zeros(len(mean)), -moments.shift
        if alpha:
            matrix.flat[:: len(mean) + 1] += alpha
            sizes += alpha
        self.matrix, self.root = matrix, whitening(matrix, sizes).root

    def solve(self, moments: Moments) -> Solution:
        """Solve for the classes that the rows have now."""
        n, (n_classes, d) = self.n_rows, moments.sums.shape
        weights, offsets = np.zeros((n_classes, d)), np.empty(n_classes)
        residual = _solve(
            moments.counts,
            moments.sums,
            self._center_less_shift,
            self.root,
            float(self._alpha),
            bool(self._fit_intercept),
            np.empty(d),
            weights,
            offsets,
        )
        freedom = n - len(self.root) - self._fit_intercept
        noise = residual_variance(n * residual, freedom, n_classes)
        return Solution(self.center, weights, offsets, noise)


@vector_kernel
def _solve(
    counts: Floats,
    sums: Floats,
    center: Floats,
    root: Floats,
    alpha: float,
    fit_intercept: bool,
    cross: Floats,
    weights: Floats,
    offsets: Floats,
) -> float:
    """Fill in `weights` and `offsets`, and give the mean squared residual over all outputs.

    Self-learning solves in every round, and on a small table NumPy's calls would cost the most.
    """
    n = 0.0
    for k in range(len(counts)):
        n += counts[k]
    residual = 0.5 if len(counts) == 2 else 1.0
    for k in range(len(counts)):
        # Class k's output aims at `own` on its rows, and for two classes at -1/2 on the others.
        own, rival, other = (0.5, -0.5, 1 - k) if len(counts) == 2 else (1.0, 0.0, k)
        count = own * counts[k] + rival * counts[other]
        offsets[k] = count / n if fit_intercept else 0.0
        residual -= offsets[k] * offsets[k]
        for j in range(len(cross)):
            cross[j] = (own * sums[k, j] + rival * sums[other, j] - count * center[j]) / n
        for i in range(len(root)):
            white = 0.0
            for j in range(len(cross)):
                white += root[i, j] * cross[j]
            residual -= white * white
            for j in range(len(cross)):
                weights[k, j] += white * root[i, j]
        for j in range(len(cross)):
            residual -= alpha * weights[k, j] * weights[k, j]
    return residual
