"""Least squares in which the unlabelled rows' targets are free soft labels (see `simplex`).

Both problems here have as many unknowns as the model has coefficients, however many rows there
are. `U` holds the unlabelled rows as its columns, and weights have a row for each output.
"""

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.line_search import step_length
from fewlabel._numerics.projected_labels import Labels, ProjectedLabels
from fewlabel._numerics.simplex import least_costs, project

_GAP = 1e-13
_ROUNDS = 20
_MAX_REACH = 1e9


def best_fit(
    labels: Labels, n: int, pull: Floats, start: Floats, tol: float, max_iter: int
) -> Solved:
    """Give the weights of the least loss over all soft labels.

    The columns are white over all `n` rows, and `pull` is the labelled rows' share of the solution.
    """
    return _newton(labels, -1 / n, pull, start, tol, max_iter)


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
        projected = ProjectedLabels(U, labels, weights)
        weights = _newton(projected, reach, reach * goal, weights, 0, 50, 1e-3).values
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
    labels: Labels,
    factor: float,
    pull: Floats,
    weights: Floats,
    tol: float,
    max_iter: int,
    relative: float = 0,
) -> Solved:
    """Solve `W + factor * labels.sums() = pull`, a convex function's gradient."""
    for n_iter in range(max_iter + 1):
        gradient = weights + factor * labels.sums() - pull
        size = float(np.sqrt(np.vdot(gradient, gradient)))
        if n_iter == 0:
            tol = max(tol, relative * size, 1e-14 * float(np.abs(pull).sum()))
        if size <= tol or n_iter == max_iter:
            break
        direction = -labels.solve(factor, gradient)
        weights = weights + _step(labels, factor, gradient, direction) * direction
    return Solved(weights, n_iter, size <= tol)


def _step(labels: Labels, factor: float, gradient: Floats, direction: Floats) -> float:
    start, square = float(np.vdot(gradient, direction)), float(np.vdot(direction, direction))
    move = labels.along(direction)
    return step_length(lambda step: start + step * square + factor * move(step), start)
