"""Least squares in which the unlabelled rows' targets are free soft labels (see `simplex`).

Both problems here have as many unknowns as the model has coefficients, however many rows there
are. `U` holds the unlabelled rows as its columns, and weights have a row for each output.
"""

import numpy as np
from scipy.linalg import lapack

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.conjugate_gradients import Solved, conjugate_gradients
from fewlabel._numerics.line_search import step_length
from fewlabel._numerics.simplex import least_costs, project
from fewlabel._numerics.threads import chunks, in_threads

_GAP = 1e-13
_ROUNDS = 20
_MAX_REACH = 1e9
_DIRECT_FLOPS = 2e9
_DIAGONAL = 1 + 1e-11
"""With fewer labels than columns, the curvature of `best_fit` would be singular."""


def best_fit(U: Floats, n: int, pull: Floats, start: Floats, tol: float, max_iter: int) -> Solved:
    """Give the weights of the least loss over all soft labels.

    The columns are white over all `n` rows, and `pull` is the labelled rows' share of the solution.
    """
    return _newton(U, 0.0, -1 / n, pull, start, tol, max_iter)


def nearest_sums(U: Floats, goal: Floats, start: Floats) -> Solved:
    """Give soft labels q that minimise the length of `q @ U.T - goal`. U is overwritten.

    This is the proximal point method, whose steps are solved in their dual. It stops by the
    duality gap, which also proves that most rows have their final label, so they are set aside.
    """
    scale = float(np.sqrt(np.vdot(U, U) / max(len(U), 1))) or 1.0
    U /= scale
    goal, result = goal / scale, start.copy()
    live, labels, lengths = np.arange(U.shape[1]), start, np.sqrt(np.einsum("ji,ji->i", U, U))
    allowed = _GAP * (np.vdot(goal, goal) + np.sum(np.square(labels @ U.T)) + 1)
    weights, reach = np.zeros(goal.shape), 1.0
    for n_rounds in range(_ROUNDS + 1):
        errors = labels @ U.T - goal
        dual = -weights / reach if n_rounds else errors
        costs = dual @ U
        gaps = np.einsum("ki,ki->i", labels, costs) - least_costs(costs)
        gap = float(gaps.sum() + np.sum(np.square(errors - dual)) / 2)
        slack = 1 if reach < _MAX_REACH else 1e4  # rounding now limits the steps
        converged = min(gap, float(np.vdot(errors, errors)) / 2) <= slack * allowed
        if converged or n_rounds == _ROUNDS:
            break
        settled = (gaps <= 0) & (_leads(costs) > lengths * np.sqrt(2 * gap))
        if 4 * np.count_nonzero(settled) > len(live):
            result[:, live] = labels
            goal = goal - (labels * settled) @ U.T
            live, lengths = live.compress(~settled), lengths.compress(~settled)
            U, labels = U.compress(~settled, 1), labels.compress(~settled, 1)
        if reach < _MAX_REACH:
            reach, weights = 10 * reach, 10 * weights
        weights = _newton(U, labels, reach, reach * goal, weights, 0, 50, 1e-3).values
        labels = project(labels + weights @ U)
    result[:, live] = labels
    return Solved(result, n_rounds, bool(converged))


def _leads(costs: Floats) -> Floats:
    """How far each column of costs must move before another label is cheapest."""
    if len(costs) == 1:
        return np.abs(costs[0])  # type: ignore[no-any-return]
    least = np.partition(costs, 1, axis=0)
    return (least[1] - least[0]) / np.sqrt(2)  # type: ignore[no-any-return]


def _newton(
    U: Floats,
    base: Floats | float,
    factor: float,
    pull: Floats,
    weights: Floats,
    tol: float,
    max_iter: int,
    relative: float = 0,
) -> Solved:
    """Solve `W + factor * project(base + W @ U) @ U.T = pull`, a convex function's gradient."""
    values = base + weights @ U
    labels, curvature = project(values), _Curvature(U, factor)
    for n_iter in range(max_iter + 1):
        gradient = weights + factor * (labels @ U.T) - pull
        size = float(np.sqrt(np.vdot(gradient, gradient)))
        if n_iter == 0:
            tol = max(tol, relative * size, 1e-14 * float(np.abs(pull).sum()))
        if size <= tol or n_iter == max_iter:
            break
        direction = -curvature.solve(labels, gradient)
        weights, values, labels = _advance(
            weights, values, labels, direction, direction @ U, factor, gradient
        )
    return Solved(weights, n_iter, size <= tol)


def _advance(
    weights: Floats,
    values: Floats,
    labels: Floats,
    direction: Floats,
    change: Floats,
    factor: float,
    gradient: Floats,
) -> tuple[Floats, Floats, Floats]:
    start, square = float(np.vdot(gradient, direction)), float(np.vdot(direction, direction))
    moved = values, labels

    def slope(step: float) -> float:
        nonlocal moved
        ahead = values + step * change
        moved = ahead, project(ahead)
        return start + step * square + factor * float(np.vdot(moved[1] - labels, change))

    step = step_length(slope, start)
    return weights + step * direction, *moved


class _Curvature:
    """`I + factor * sum(J ⊗ u u')`, where J is the derivative of a row's projection."""

    def __init__(self, U: Floats, factor: float) -> None:
        self._U, self._factor = U, factor
        self._known: tuple[Array, Floats] | None = None

    def solve(self, labels: Floats, sides: Floats) -> Floats:
        """Solve with the curvature at these labels."""
        free = np.abs(labels) < 0.5 if len(labels) == 1 else labels > 0
        moving = (free[0] if len(free) == 1 else free.sum(0) > 1).nonzero()[0]
        if sides.size > 64 and (len(moving) + sides.size) * sides.size**2 > _DIRECT_FLOPS:
            return self._iterate(free.take(moving, 1), self._U.take(moving, 1), sides)
        changed = moving if self._known is None else (free != self._known[0]).any(0).nonzero()[0]
        if self._known is None or 4 * len(changed) + 200 > len(moving):
            total = self._sum(free, moving)
        else:
            total = self._known[1] + self._sum(free, changed) - self._sum(self._known[0], changed)
        self._known, matrix = (free, total), self._factor * total
        matrix.flat[:: sides.size + 1] += _DIAGONAL
        _, solved, failed = lapack.dposv(matrix.T, sides.ravel(), overwrite_a=True)
        return sides if failed else np.reshape(solved, sides.shape)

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

    def _iterate(self, free: Array, U: Floats, sides: Floats) -> Floats:
        counts = free.sum(0)

        def times(weights: Floats) -> Floats:
            changes = (weights @ U) * free
            if len(free) > 1:
                changes -= changes.sum(0) / counts * free
            return self._factor * (changes @ U.T)

        return conjugate_gradients(times, np.asarray, sides, 1e-2, 500, _DIAGONAL).values
