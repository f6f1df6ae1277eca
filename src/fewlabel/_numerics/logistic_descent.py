"""Minimises the logistic objective: L-BFGS around an approximate inverse Hessian.

Where the Hessian is cheap it is rebuilt at every step, which is Newton's method. Elsewhere a
better or fresher approximation is built once the steps taken have cost as much as it will. So
an easy problem never pays for a large matrix, and a hard one soon gets it.
"""

from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.logistic_curvature import Inverse, approximations
from fewlabel._numerics.logistic_loss import Objective, Point
from fewlabel._numerics.logistic_sample import sample_size, sampled

Status = Literal["converged", "separable", "max_iter", "stalled"]

_MEMORY = 10
_MAX_SAMPLES = 4
_ROUGH = 1e-5
"""The tolerance of a fit to a sample."""
_ADVANCE = 4.0
"""An approximation that costs at most this many evaluations needs no saving up."""
_SEPARATED = 1e-3
"""An unpenalised loss below this shows that the classes are separable."""


class Descent(NamedTuple):
    """Where a descent ended, and why."""

    parameters: Floats
    value: float
    n_iter: int
    status: Status


def minimize(objective: Objective, start: Floats | None, tol: float, max_iter: int) -> Descent:
    """Find the minimum, from `start` unless that is worse than zeros."""
    k = objective.n_classes
    point = None if start is None else objective.at(start)
    if point is None or not point.value < objective.n_rows * np.log(k):
        point = objective.at(np.zeros((1 if k == 2 else k, objective.width)))
    size = sample_size(objective)
    for _ in range(_MAX_SAMPLES if size else 0):
        sample = sampled(objective, point, size)
        rough = _descend(sample, sample.at(point.parameters), _ROUGH, max_iter)
        trial = objective.at(rough.parameters)
        if not trial.value < point.value:
            break
        point, gain = trial, point.value - trial.value
        # A sample that missed the loss by much was drawn too far from where it led.
        if abs(trial.value - rough.value) < 0.05 * trial.value or gain < 0.1 * trial.value:
            break
    return _descend(objective, point, tol, max_iter)


def _descend(objective: Objective, point: Point, tol: float, max_iter: int) -> Descent:
    """Step from `point` until the next step promises less than `tol` of the objective."""
    options, size = approximations(objective), sample_size(objective)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    level, built_at, built_value = -1, 0, np.inf
    for n_iter in range(max_iter + 1):
        if objective.alpha == 0 and point.value < _SEPARATED:
            return Descent(point.parameters, point.value, n_iter, "separable")
        best = max(i for i, option in enumerate(options) if option.cost <= _ADVANCE + n_iter)
        age, cost = n_iter - built_at, options[best].cost
        stale = point.value < 0.9 * built_value or age >= 3 * cost + (5 if size else 0)
        if best > level or (stale and cost <= _ADVANCE / 2 + age):
            if size:
                sample = sampled(objective, point, size)
                inverse = options[best].build(sample, sample.at(point.parameters))
            else:
                inverse = options[best].build(objective, point)
            level, built_at, built_value = best, n_iter, point.value
            history.clear()
        step = _direction(point.gradient, inverse, history)
        slope = float(np.vdot(step, point.gradient))
        if abs(slope) <= 2 * tol * point.value:
            # The last step is too small to need checking, and still gains digits.
            runaway = objective.alpha == 0 and _moves_scores(objective, step)
            status: Status = "separable" if runaway else "converged"
            return Descent(point.parameters + step, point.value + slope / 2, n_iter + 1, status)
        if n_iter == max_iter:
            break
        reached = _line_search(objective, point, step, slope)
        if reached is None:
            if built_at == n_iter:
                return Descent(point.parameters, point.value, n_iter, "stalled")
            level = -1
            continue
        moved, change = reached.parameters - point.parameters, reached.gradient - point.gradient
        if (curvature := float(np.vdot(moved, change))) > 0:
            history.append((moved, change, curvature))
        point = reached
    return Descent(point.parameters, point.value, max_iter, "max_iter")


def _direction(
    gradient: Floats, inverse: Inverse, history: deque[tuple[Floats, Floats, float]]
) -> Floats:
    """The two-loop recursion of L-BFGS."""
    step, shares = -gradient, []
    for moved, change, curvature in reversed(history):
        shares.append(np.vdot(moved, step) / curvature)
        step -= shares[-1] * change
    step = inverse(step)
    for moved, change, curvature in history:
        step += (shares.pop() - np.vdot(change, step) / curvature) * moved
    return step


def _line_search(objective: Objective, point: Point, step: Floats, slope: float) -> Point | None:
    """Find a lower point along `step`, if rounding leaves one."""
    # The objective is positive, so a step that promises far more than all of it is too long.
    length = min(1.0, 10 * point.value / -slope)
    for _ in range(30 if slope < 0 else 0):
        trial = objective.at(point.parameters + length * step)
        gain = point.value - trial.value
        # By convexity, a slope that is still downhill proves a gain too small to see.
        if gain >= -1e-4 * length * slope or np.vdot(trial.gradient, step) <= 0:
            return trial
        length *= max(0.1, 0.5 * length * slope / (length * slope + gain))
    return None


def _moves_scores(objective: Objective, step: Floats) -> bool:
    """A step that gains nothing yet moves scores is pushing a separable class further out."""
    return any(np.abs(block.scores(step)).max() > 0.05 for block in objective.blocks)
