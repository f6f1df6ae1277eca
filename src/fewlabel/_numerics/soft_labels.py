"""Soft labels for models that see the unlabelled rows only through their class sums.

*Sums* have a row for each class: the weighted sum of its centred rows, and then of the weights.
A *rule* has the same shape, and scores a row by its product with the centred row and a 1.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.simplex import project
from fewlabel._numerics.threads import chunks, in_threads, run_in_threads

Criterion = Callable[[Floats], tuple[float, Floats]]
"""From sums to a value and its gradient, which is a rule. The value is NaN where there is none."""
Expectation = Callable[[Floats, Floats], tuple[Floats, int]]
"""From a rule and the one before it to the sums, and the blocks whose posteriors still move."""


class Found(NamedTuple):
    """The sums over all rows at which a search ended."""

    sums: Floats
    n_iter: int
    converged: bool


def as_columns(X: Array, rows: Rows, center: Floats, root: Floats | None = None) -> Floats:
    """Give `X[rows] - center` as columns, times `root` if there is one, above a row of ones."""
    columns = np.empty((len(center if root is None else root) + 1, len(rows)))
    columns[-1] = 1

    def fill(part: slice) -> None:
        centered = (X[rows[part]] - center).T
        columns[:-1, part] = centered if root is None else root @ centered

    run_in_threads(fill, chunks(len(rows), 4 * len(center)))
    return columns


class SoftLabels:
    """The unlabelled rows, in cache-sized blocks, and the labelled rows' `known` sums."""

    def __init__(self, X: Array, rows: Rows, center: Floats, known: Floats) -> None:
        parts = chunks(len(rows), 2 * (len(center) + 4 * len(known)))
        self._blocks = list(in_threads(lambda part: as_columns(X, rows[part], center), parts))
        self._numbers, self._known = range(len(parts)), known

    def expectation(self, tol: float) -> Expectation:
        """Give the step of EM that takes posteriors."""
        labels = [np.zeros(1) for _ in self._numbers]

        def of_block(rule: Floats, i: int) -> tuple[Floats, int]:
            old, labels[i] = labels[i], _posteriors(rule @ self._blocks[i])
            return _expected(self._blocks[i], old, labels[i], tol)

        def expect(rule: Floats, before: Floats) -> tuple[Floats, int]:
            parts = list(in_threads(functools.partial(of_block, rule), self._numbers))
            return sum((sums for sums, _ in parts), self._known), sum(n for _, n in parts)

        return expect

    def minimize(self, rule: Floats, criterion: Criterion, tol: float, max_iter: int) -> Found:
        """Descend from the posteriors under a rule, by accelerated projected gradients.

        It stops when the criterion's tangent promises a fall of at most `tol` over all soft
        labels. For a convex criterion, that is the duality gap.
        """
        # Labels that are a little in doubt keep every covariance regular at the start.
        now = [0.999 * _posteriors(rule @ block) + 0.001 / len(rule) for block in self._blocks]
        sums = sum((q @ block.T for q, block in zip(now, self._blocks, strict=True)), self._known)
        before, sums_before, value = now, sums, criterion(sums)[0]
        step, age = float(sums[:, -1].sum()), 0

        def advance(i: int) -> tuple[Floats, Floats, float, float]:
            costs = gradient @ self._blocks[i]
            start = now[i] + momentum * (now[i] - before[i]) if momentum else now[i]
            labels = project(start - step * costs)
            moved = labels - start
            least = float(costs.min(0).sum())
            return labels, labels @ self._blocks[i].T, float(np.vdot(moved, moved)), least

        for n_iter in range(1, max_iter + 1):
            momentum = age / (age + 3)
            point = sums + momentum * (sums - sums_before)
            at_point, gradient = criterion(point) if point[:, -1].min() > 0 else (np.nan, rule)
            if not np.isfinite(at_point):  # the momentum has carried it outside the soft labels
                age = 0
                continue
            for _ in range(100):
                parts = list(in_threads(advance, self._numbers))
                new_sums = sum((part[1] for part in parts), self._known)
                new_value, distance = criterion(new_sums)[0], sum(part[2] for part in parts)
                bound = at_point + np.vdot(gradient, new_sums - point) + distance / (2 * step)
                if new_value <= bound + 1e-14 * (1 + abs(bound)):
                    break
                step /= 2
            else:
                break
            gap = np.vdot(gradient, point - self._known) - sum(part[3] for part in parts)
            if new_value - (at_point - gap) <= tol and gap <= tol:
                return Found(point, n_iter, True)
            age, step = age + 1 if new_value <= value else 0, 1.1 * step
            before, now = now, [part[0] for part in parts]
            sums_before, sums, value = sums, new_sums, new_value
        return Found(sums, n_iter, False)


def partitioned_expectation(
    partitions: Partitions, center: Floats, known: Floats, tol: float
) -> Expectation:
    """Give `SoftLabels.expectation` for rows that lie elsewhere."""

    def expect(rule: Floats, before: Floats) -> tuple[Floats, int]:
        sums, n_moving = partitions.total(
            functools.partial(_expected_anew, center, before, rule, tol)
        )
        return known + sums, n_moving

    return expect


def expectation_maximization(
    expect: Expectation, rule: Floats, refit: Callable[[Floats], Floats], max_iter: int
) -> Found:
    """Alternate posteriors under a rule with `refit`, until they have settled."""
    sums = expect(rule, rule)[0]
    for n_iter in range(1, max_iter + 1):
        before, rule = rule, refit(sums)
        new_sums, n_moving = expect(rule, before)
        if n_moving == 0 or n_iter == max_iter:
            break
        sums = new_sums
    return Found(sums, n_iter, n_moving == 0)


def _expected(block: Floats, old: Floats, new: Floats, tol: float) -> tuple[Floats, int]:
    return new @ block.T, int(np.abs(new - old).max() > tol)


def _expected_anew(
    center: Floats, before: Floats, rule: Floats, tol: float, X: Floats
) -> tuple[Floats, int]:
    block = as_columns(X, np.arange(len(X)), center)
    return _expected(block, _posteriors(before @ block), _posteriors(rule @ block), tol)


def _posteriors(scores: Floats) -> Floats:
    scores -= scores.max(0)
    # Arithmetic on numbers near underflow is slow.
    np.exp(np.maximum(scores, -300, out=scores), out=scores)
    scores /= scores.sum(0)
    return scores
