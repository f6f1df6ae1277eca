"""Minimises the logistic objective: L-BFGS around an approximate inverse Hessian.

A cheap Hessian is rebuilt after every long step, which is Newton's method. Otherwise a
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
_ROUNDING = 1e-16
_ADVANCE = 4.0
"""An approximation that costs at most this many evaluations needs no saving up."""
_LONGEST_WAIT, _LONGEST_USE = 150, 8
"""A problem unsolved after this many steps gets the best approximation, renewed this often."""
_SEPARATED, _VANISHED = 1e-3, 1e-100
"""An objective below this, without or with a penalty, shows that nothing bounds the fit."""


class Descent(NamedTuple):
    """Where a descent ended, and why."""

    parameters: Floats
    value: float
    n_iter: int
    status: Status


def minimize(objective: Objective, start: Floats | None, tol: float, max_iter: int) -> Descent:
    """Find the minimum, from `start` unless that is worse than zeros.

    On a long table, fits to samples come first, so that only the last steps visit every row.
    """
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
    compass = _Compass(objective)
    for n_iter in range(max_iter):
        if point.value < (_VANISHED if objective.alpha else _SEPARATED):
            return Descent(point.parameters, point.value, n_iter, "separable")
        enough = 2 * max(tol, _ROUNDING) * point.value
        step = compass.step(point, n_iter, enough)
        slope = float(np.vdot(step, point.gradient))
        if abs(slope) <= enough:
            # The last step is too small to need checking, and still gains digits.
            runaway = objective.alpha == 0 and _moves_scores(objective, step)
            status: Status = "separable" if runaway else "converged"
            return Descent(point.parameters + step, point.value + slope / 2, n_iter + 1, status)
        if reached := _line_search(objective, point, step, slope):
            compass.learn(point, reached)
            point = reached
        elif not compass.restart(n_iter):
            return Descent(point.parameters, point.value, n_iter, "stalled")
    return Descent(point.parameters, point.value, max_iter, "max_iter")


class _Compass:
    """Proposes steps, and decides when to rebuild the inverse Hessian and how well."""

    _inverse: Inverse

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._options, self._sample_size = approximations(objective), sample_size(objective)
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
        self._level, self._built_at, self._built_value = -1, 0, np.inf
        self._at_any_cost = False

    def step(self, point: Point, n_iter: int, enough: float) -> Floats:
        """Propose a step. One whose slope is within `enough` ends the descent, so is checked."""
        self._at_any_cost |= n_iter >= _LONGEST_WAIT
        self._refresh(point, n_iter)
        step = self._direction(point.gradient)
        if abs(np.vdot(step, point.gradient)) > enough:
            return step
        if self._level < len(self._options) - 1 and _has_large_values(self._objective):
            self._at_any_cost = True
            return self.step(point, n_iter, enough)
        if self._history:
            # One sharp bend in the history can shrink every step, so ask the Hessian alone.
            plain = self._inverse(-point.gradient)
            if np.vdot(plain, point.gradient) < -100 * enough:
                self._history.clear()
                return plain
        return step

    def learn(self, point: Point, reached: Point) -> None:
        moved, change = reached.parameters - point.parameters, reached.gradient - point.gradient
        if (curvature := float(np.vdot(moved, change))) > 0:
            self._history.append((moved, change, curvature))

    def restart(self, n_iter: int) -> bool:
        """After a step that failed, start afresh. Say whether that can change anything."""
        hopeless = self._at_any_cost and self._built_at == n_iter and not self._history
        self._level, self._at_any_cost = -1, True
        return not hopeless

    def _refresh(self, point: Point, n_iter: int) -> None:
        budget = np.inf if self._at_any_cost else _ADVANCE + n_iter
        level = max(i for i, option in enumerate(self._options) if option.cost <= budget)
        build, cost = self._options[level]
        cost = min(cost, _LONGEST_USE) if self._at_any_cost else cost
        age, moved_far = n_iter - self._built_at, point.value < 0.9 * self._built_value
        if level > self._level or (moved_far and cost <= _ADVANCE / 2 + age):
            self._history.clear()
        elif age < 3 * cost + (5 if self._sample_size else 0):
            return
        if self._sample_size:
            sample = sampled(self._objective, point, self._sample_size)
            self._inverse = build(sample, sample.at(point.parameters))
        else:
            self._inverse = build(self._objective, point)
        self._level, self._built_at, self._built_value = level, n_iter, point.value

    def _direction(self, gradient: Floats) -> Floats:
        """The two-loop recursion of L-BFGS."""
        step, shares = -gradient, []
        for moved, change, curvature in reversed(self._history):
            shares.append(np.vdot(moved, step) / curvature)
            step -= shares[-1] * change
        step = self._inverse(step)
        if self._history:
            _, change, curvature = self._history[-1]
            if (expected := np.vdot(change, self._inverse(change))) > 0:
                step *= curvature / expected
        for moved, change, curvature in self._history:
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


def _has_large_values(objective: Objective) -> bool:
    """Beside these the penalty is so faint that a rough Hessian can hide a way further down."""
    limit = 3000 * objective.alpha**0.5
    values = (block.matrix if objective.dense else block.matrix.data for block in objective.blocks)
    return any(max(part.max(initial=0), -part.min(initial=0)) > limit for part in values)
