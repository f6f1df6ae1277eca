"""Principal axes of dense or sparse rows."""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.types import Floats

_MAX_EXACT = 400
_N_APPROXIMATE = 100
_POWER_STEPS = 4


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
        exact = n <= _MAX_EXACT
        mixes = np.eye(n) if exact else random.standard_normal((n, _N_APPROXIMATE))
        for _ in range(1 if exact else _POWER_STEPS):
            basis = X.T @ (mixes - mixes.mean(0))
            mixes = _orthonormal(X @ basis - mean @ basis) if not exact else mixes
        basis = _orthonormal(X.T @ (mixes - mixes.mean(0)))
        reduced = X @ basis
    reduced = reduced - reduced.mean(0)
    sums, directions = _leading(reduced.T @ reduced)
    if len(sums) == 0:
        return Axes(np.zeros((width, 1)), np.zeros(1), np.ones(1))
    directions = directions if basis is None else basis @ directions
    return Axes(directions, mean @ directions, sums / n)


def _leading(gram: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > 1e-11 * values.max(initial=1e-9))[::-1]
    return values[kept], np.ascontiguousarray(vectors[:, kept])


def _orthonormal(columns: Floats) -> Floats:
    values, vectors = _leading(columns.T @ columns)
    return columns @ (vectors / np.sqrt(values))
