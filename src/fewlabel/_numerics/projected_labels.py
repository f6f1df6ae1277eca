"""The soft labels nearest to a linear model's outputs, as Newton's method needs to know them.

`U` holds the unlabelled rows as its columns, and weights have a row for each output.
"""

import functools
from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.conjugate_gradients import conjugate_gradients
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.simplex import project
from fewlabel._numerics.soft_labels import as_columns
from fewlabel._numerics.threads import chunks, in_threads

_DIRECT_FLOPS = 2e9
_DIAGONAL = 1 + 1e-11
"""With fewer labels than columns, the curvature of the best fit would be singular."""


class Labels(Protocol):
    """The labels at some weights."""

    def sums(self) -> Floats:
        """Give `labels @ U.T`."""

    def solve(self, factor: float, sides: Floats) -> Floats:
        """Solve with I plus `factor` times the derivative of `sums` by the weights."""

    def along(self, direction: Floats) -> Callable[[float], float]:
        """Give a function that takes a step, and gives `direction` times the change in `sums`."""


class ProjectedLabels:
    """`project(base + weights @ U)`, for rows at hand."""

    def __init__(self, U: Floats, base: Floats | float, weights: Floats) -> None:
        self._U, self._values = U, base + weights @ U
        self._labels = project(self._values)
        self._known: tuple[Array, Floats] | None = None

    def sums(self) -> Floats:
        return self._labels @ self._U.T

    def along(self, direction: Floats) -> Callable[[float], float]:
        values, labels, change = self._values, self._labels, direction @ self._U

        def move(step: float) -> float:
            self._values = values + step * change
            self._labels = project(self._values)
            return float(np.vdot(self._labels - labels, change))

        return move

    def solve(self, factor: float, sides: Floats) -> Floats:
        free, moving = self._free()
        if sides.size > 64 and (len(moving) + sides.size) * sides.size**2 > _DIRECT_FLOPS:
            return _iterate(factor, free.take(moving, 1), self._U.take(moving, 1), sides)
        return _solve(factor * self._derivative(free, moving), sides)

    def derivative(self) -> Floats:
        """Give `sum(J ⊗ u u')`, where J is the derivative of a row's projection."""
        return self._derivative(*self._free())

    def _derivative(self, free: Array, moving: Rows) -> Floats:
        changed = moving if self._known is None else (free != self._known[0]).any(0).nonzero()[0]
        if self._known is None or 4 * len(changed) + 200 > len(moving):
            total = self._sum(free, moving)
        else:
            total = self._known[1] + self._sum(free, changed) - self._sum(self._known[0], changed)
        self._known = free, total
        return total

    def _free(self) -> tuple[Array, Rows]:
        free = np.abs(self._labels) < 0.5 if len(self._labels) == 1 else self._labels > 0
        return free, (free[0] if len(free) == 1 else free.sum(0) > 1).nonzero()[0]

    def _sum(self, free: Array, rows: Rows) -> Floats:
        k, r = len(free), len(self._U)

        def part(chunk: slice) -> Floats:
            own = free.take(rows[chunk], 1)
            spread = own[:, None] * self._U.take(rows[chunk], 1)
            if k == 1:
                return spread[0] @ spread[0].T  # type: ignore[no-any-return]
            shared = spread.reshape(k * r, -1) / np.sqrt(own.sum(0))
            matrix: Floats = -(shared @ shared.T)
            for j, block in enumerate(spread):
                matrix[j * r : (j + 1) * r, j * r : (j + 1) * r] += block @ block.T
            return matrix

        return sum(in_threads(part, chunks(len(rows), 4 * k * r)), np.zeros((k * r, k * r)))


class PartitionedLabels:
    """The same for rows that lie elsewhere, at one pass over them for each step tried."""

    def __init__(
        self, partitions: Partitions, whitener: tuple[Floats, Floats], weights: Floats
    ) -> None:
        self._partitions, self._whitener = partitions, whitener
        self._go_to(weights)

    def sums(self) -> Floats:
        return self._sums

    def along(self, direction: Floats) -> Callable[[float], float]:
        weights, sums = self._weights, self._sums

        def move(step: float) -> float:
            self._go_to(weights + step * direction)
            return float(np.vdot(self._sums - sums, direction))

        return move

    def solve(self, factor: float, sides: Floats) -> Floats:
        return _solve(factor * self._derivative, sides)

    def _go_to(self, weights: Floats) -> None:
        work = functools.partial(_of_block, self._whitener, weights)
        self._weights, (self._sums, self._derivative) = weights, self._partitions.total(work)


def _of_block(whitener: tuple[Floats, Floats], weights: Floats, X: Floats) -> tuple[Floats, Floats]:
    labels = ProjectedLabels(as_columns(X, np.arange(len(X)), *whitener), 0.0, weights)
    return labels.sums(), labels.derivative()


def _solve(matrix: Floats, sides: Floats) -> Floats:
    matrix.flat[:: sides.size + 1] += _DIAGONAL
    _, solved, failed = lapack.dposv(matrix.T, sides.ravel(), overwrite_a=True)
    return sides if failed else np.reshape(solved, sides.shape)


def _iterate(factor: float, free: Array, U: Floats, sides: Floats) -> Floats:
    counts = free.sum(0)

    def times(weights: Floats) -> Floats:
        changes = (weights @ U) * free
        if len(free) > 1:
            changes -= changes.sum(0) / counts * free
        return factor * (changes @ U.T)

    return conjugate_gradients(times, np.asarray, sides, 1e-2, 500, _DIAGONAL).values
