"""Directions worth looking along: principal axes, and those in which neighbours agree."""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.neighbours import nearest

_MAX_EXACT = 400
_N_APPROXIMATE = 100
_POWER_STEPS = 4
_NEIGHBOURS = 3


class Axes(NamedTuple):
    """Orthonormal directions in columns, by falling variance, and the mean's place along them."""

    directions: Floats
    origin: Floats
    variances: Floats

    def project(self, X: Any) -> Floats:
        """Give the centred coordinates of some rows."""
        return np.asarray(X @ self.directions - self.origin)


def principal_axes(X: Any, random: np.random.Generator) -> Axes:
    """Find every axis along which X varies, or the leading ones if it is both long and wide.

    X is never centred in memory, so its means should not dwarf its spread. Rows that are all
    equal get one axis of length zero.
    """
    n, width = X.shape
    mean = np.asarray(X.mean(0)).ravel()
    basis, reduced = None, X
    if width > _MAX_EXACT or not isinstance(X, np.ndarray):
        mixes = np.eye(n) if n <= _MAX_EXACT else random.standard_normal((n, _N_APPROXIMATE))
        for _ in range(0 if n <= _MAX_EXACT else _POWER_STEPS):
            basis = X.T @ (mixes - mixes.mean(0))
            mixes = np.linalg.qr(X @ basis - mean @ basis)[0]
        basis = _orthonormal(X.T @ (mixes - mixes.mean(0)))
        reduced = X @ basis
    reduced = reduced - reduced.mean(0)
    sums, directions = _leading(reduced.T @ reduced)
    if len(sums) == 0:
        return Axes(np.zeros((width, 1)), np.zeros(1), np.ones(1))
    directions = directions if basis is None else basis @ directions
    return Axes(directions, mean @ directions, sums / n)


def smooth_directions(Z: Floats, variances: Floats) -> Floats:
    """Map principal coordinates to a space stretched where near neighbours differ least.

    This is discriminant analysis with each row's neighbours standing in for its class.
    """
    whitener = 1 / np.sqrt(variances + 0.005 * variances.mean())
    Z = Z * whitener
    gaps = (Z[nearest(Z, Z, _NEIGHBOURS + 1).rows[:, 1:]] - Z[:, None]).reshape(-1, Z.shape[1])
    within, turn = np.linalg.eigh(gaps.T @ gaps / len(gaps))
    if not within.mean() > 1e-9:
        return np.diag(whitener)
    turn /= np.sqrt(within + 0.05 * within.mean())
    ratios, axes = np.linalg.eigh(turn.T @ (Z.T @ Z / len(Z)) @ turn)
    # The least ratio is what noise gets. No variance ends up above 1.
    stretch = np.sqrt(ratios - 0.999 * ratios[0]) / ratios[-1]
    return (whitener[:, None] * turn) @ axes * stretch  # type: ignore[no-any-return]


def _leading(gram: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > 1e-11 * values.max(initial=1e-9))[::-1]
    return values[kept], np.ascontiguousarray(vectors[:, kept])


def _orthonormal(columns: Floats) -> Floats:
    values, vectors = _leading(columns.T @ columns)
    return columns @ (vectors / np.sqrt(values))
