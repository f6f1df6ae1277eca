"""Least-squares classification from moments."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.whitening import whitening


def class_targets(n_classes: int) -> Floats:
    """Row k is the target of class k: one-hot, or ±1/2 for two classes."""
    return np.array([[0.5, -0.5], [-0.5, 0.5]]) if n_classes == 2 else np.eye(n_classes)


class Solution(NamedTuple):
    """Outputs are `(x - center) @ weights.T + offsets`; `noise` is their residual variance."""

    center: Floats
    weights: Floats
    offsets: Floats
    noise: float


class NormalEquations:
    """The factorised left-hand side, which holds as long as the same rows are counted.

    Where columns are collinear, the solution is the shortest in standardised columns.
    """

    def __init__(self, moments: Moments, alpha: float, fit_intercept: bool) -> None:
        self.n_rows = n = float(moments.counts.sum())
        self._penalty = n * alpha
        self._fit_intercept = fit_intercept
        mean = moments.sums.sum(0) / n
        scatter, sizes = moments.total_scatter(), n * moments.total_variances()
        if fit_intercept:
            self._center, self._center_less_shift = moments.shift + mean, mean
        else:
            mean += moments.shift
            scatter += n * mean[:, None] * mean
            sizes += n * mean**2
            self._center, self._center_less_shift = np.zeros(len(mean)), -moments.shift
        if alpha:
            scatter.flat[:: len(mean) + 1] += self._penalty
            sizes += self._penalty
        self._root = whitening(scatter, sizes).root

    def solve(self, moments: Moments) -> Solution:
        """Solve for the classes that the rows have now."""
        counts, n = moments.counts, self.n_rows
        n_classes = len(counts)
        cross = moments.sums - counts[:, None] * self._center_less_shift
        offsets = counts / n if self._fit_intercept else np.zeros(n_classes)
        total = n - float(counts @ offsets)
        if n_classes == 2:  # the targets ±1/2 in place of 0 and 1
            cross = (cross - cross[::-1]) / 2
            offsets = (offsets - offsets[::-1]) / 2
            total = total if self._fit_intercept else n / 2
        white = cross @ self._root.T
        weights = white @ self._root

        residual = total - np.vdot(white, white)
        if self._penalty:
            residual -= self._penalty * np.vdot(weights, weights)
        # One imagined row with the variance of pure guessing keeps an exact fit from certainty.
        guessing = 1 / n_classes
        freedom = max(n - len(self._root) - self._fit_intercept, 0)
        noise = (max(float(residual), 0) / (n_classes - 1) + guessing) / (freedom + 1)
        return Solution(self._center, weights, offsets, min(noise, guessing))
