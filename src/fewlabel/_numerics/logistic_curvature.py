"""Approximate inverses of the logistic Hessian, from a cheap diagonal to the whole matrix."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewlabel._core.types import Floats
from fewlabel._numerics.logistic_loss import Block, Objective, Point
from fewlabel._numerics.logistic_sample import sample_size, thinned
from fewlabel._numerics.whitening import whitening

Inverse = Callable[[Floats], Floats]
"""Multiplies a gradient by an approximate inverse Hessian."""

_DAMPING = 1e-10
"""Added to a unit diagonal, so that collinear columns keep every direction open."""
_MAX_VALUES = 1 << 24
_ROWS_PER_COLUMN = 100
"""A weighted Gram matrix is estimated from about this many rows for each of its columns."""


class Approximation(NamedTuple):
    """A way to build an `Inverse`, and its rough cost in evaluations of the objective."""

    build: Callable[[Objective, Point], Inverse]
    cost: float


def approximations(objective: Objective) -> list[Approximation]:
    """List those that fit in memory, from the roughest to the best."""
    n, d, k = objective.n_rows, objective.width, objective.n_classes
    # Costs are in multiplications at the speed of a matrix product.
    slowness = 1 if objective.dense else 20
    evaluation = 2e6 + slowness * 2 * objective.n_values * max(k, 8) + 100 * n * k
    filled = objective.n_values / n
    drawn = sample_size(objective) or n
    gram = min(drawn, _ROWS_PER_COLUMN * d) * filled * (filled * slowness**1.5 + 30) + 300 * drawn
    gram += 0 if objective.dense else 1e7

    def cost(n_grams: int, n_factors: int, size: int) -> float:
        return (n_grams * gram + n_factors * (size**3 + 200 * size**2 + 1e6)) / evaluation

    found = [Approximation(_diagonal, 2.0)]
    if k > 2 and d * d <= _MAX_VALUES:
        found.append(Approximation(functools.partial(_by_class, shared=True), cost(1, 1, d)))
    if k > 2 and k * d * d <= _MAX_VALUES:
        found.append(Approximation(functools.partial(_by_class, shared=False), cost(k, k, d)))
    if ((k - 1) * d) ** 2 <= _MAX_VALUES:
        found.append(Approximation(_whole, cost(k * (k - 1) // 2, 1, (k - 1) * d)))
    return found


def _diagonal(objective: Objective, point: Point) -> Inverse:
    """Each class's columns taken as uncorrelated around their weighted means."""

    def moments(i: int) -> Floats:
        block = objective.blocks[i]
        weights = _class_weights(block, point.residuals[i])
        return np.array([weights @ block.matrix, weights @ block.matrix**2])

    sums, squares = sum(objective.by_block(moments))
    means = sums * _reciprocal(sums[:, -1:])
    means[:, -1] = 0
    scales = _reciprocal(squares * (1 + _DAMPING) - sums * means + objective.ridge)

    def inverse(gradient: Floats) -> Floats:
        step: Floats = (gradient - means * gradient[:, -1:]) * scales
        step[:, -1] -= np.einsum("kj,kj->k", step, means)
        return _centered(step)

    return inverse


def _by_class(objective: Objective, point: Point, shared: bool) -> Inverse:
    """The blocks on the Hessian's diagonal, or their mean for every class."""

    def weights(block: Block, residuals: Floats) -> Floats:
        by_class = _class_weights(block, residuals)
        return by_class.mean(0, keepdims=True) if shared else by_class

    grams = _grams(objective, point, weights)
    roots = np.zeros_like(grams)
    for gram, padded in zip(grams, roots, strict=True):
        gram.flat[:: len(gram) + 1] += objective.ridge
        root = _root(gram)
        padded[: len(root)] = root
    if shared:
        return lambda gradient: _centered(gradient @ root.T @ root)
    return lambda gradient: _centered((gradient[:, None] @ roots.mT @ roots)[:, 0])


def _whole(objective: Objective, point: Point) -> Inverse:
    """The Hessian itself. Adding one vector to every class changes no loss, so the last is held."""
    k, d = objective.n_classes, objective.width
    if k == 2:
        hessian = _grams(objective, point, _class_weights)[0]
        hessian.flat[:: d + 1] += objective.ridge
        root = _root(hessian)
        return lambda gradient: gradient @ root.T @ root

    # Classes j and l are tied by the rows that hesitate between them, with weights p_j p_l.
    first, second = _pairs(k)

    def weights(block: Block, residuals: Floats) -> Floats:
        probabilities = residuals.copy()
        probabilities[block.codes, np.arange(len(block.codes))] += 1
        counted = probabilities if block.counts is None else probabilities * block.counts
        return counted[first] * probabilities[second]

    ties = np.zeros((k, k, d, d))
    ties[first, second] = ties[second, first] = _grams(objective, point, weights) + np.diag(
        objective.ridge / k
    )
    ties.reshape(k * k, d, d)[:: k + 1] = -ties.sum(1)
    root = _root(-ties[:-1, :-1].swapaxes(1, 2).reshape((k - 1) * d, -1))

    def inverse(gradient: Floats) -> Floats:
        step = np.zeros((k, d))
        step.reshape(-1)[:-d] = root @ gradient[:-1].reshape(-1) @ root
        return _centered(step)

    return inverse


def _grams(objective: Objective, point: Point, weigh: Callable[[Block, Floats], Floats]) -> Floats:
    """Give a Gram matrix for each row of the weights, from a sample where rows are plentiful."""
    share = _ROWS_PER_COLUMN * objective.width / objective.n_rows

    def grams(i: int) -> Floats:
        block = objective.blocks[i]
        matrix, weights = block.matrix, weigh(block, point.residuals[i])
        if objective.dense and len(weights) * matrix.size <= 1 << 18:
            return (weights[:, None] * matrix.T) @ matrix  # type: ignore[no-any-return]
        found = np.empty((len(weights), objective.width, objective.width))
        for gram, by_row in zip(found, weights, strict=True):
            taken = matrix
            if share < 0.5:
                importance = by_row * block.leverages
                scale = share * len(by_row) / (importance.sum() + 1e-300)
                rows, counts = thinned(importance, scale)
                taken, by_row = block.take(rows), by_row.take(rows) * counts
            taken = taken * np.sqrt(by_row)[:, None]
            gram[:] = (taken.T @ taken).toarray() if sparse.issparse(taken) else taken.T @ taken
        return found

    return functools.reduce(np.add, objective.by_block(grams))  # type: ignore[no-any-return]


def _class_weights(block: Block, residuals: Floats) -> Floats:
    """p (1 - p) for each class and row."""
    sizes = np.abs(residuals)
    weights = sizes * (1 + 1e-15 - sizes)
    return weights if block.counts is None else weights * block.counts


def _root(matrix: Floats) -> Floats:
    diagonal = matrix.diagonal().copy()
    diagonal[diagonal < 1e-300] = 0
    matrix.flat[:: len(matrix) + 1] *= 1 + _DAMPING
    return whitening(matrix, diagonal).root


def _centered(step: Floats) -> Floats:
    """At the minimum the classes' parameters sum to zero, so every step keeps them so."""
    if len(step) > 1:
        step -= step.sum(0) / len(step)
    return step


def _reciprocal(values: Floats) -> Floats:
    return 1 / np.where(values > 1e-300, values, np.inf)


@functools.cache
def _pairs(n_classes: int) -> tuple[Floats, ...]:
    return np.triu_indices(n_classes, 1)
