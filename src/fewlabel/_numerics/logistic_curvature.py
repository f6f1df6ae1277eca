"""Approximate inverses of the logistic Hessian, from a cheap diagonal to the whole matrix."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from fewlabel._core.types import Floats, Rows
from fewlabel._numerics.logistic_loss import Block, Objective, Point
from fewlabel._numerics.logistic_sample import sample_size, thinned
from fewlabel._numerics.threads import chunks

Inverse = Callable[[Floats], Floats]
"""Multiplies a gradient by an approximate inverse Hessian."""

_DAMPING = 1e-14
"""Added to a unit diagonal. Only the penalty curves the direction in which collinear columns
cancel, and beside columns in the millions it is this faint."""
_FREE_DAMPING = 1e-10
"""Without a penalty such a direction is flat, and rounding must not cause steps along it."""
_MAX_VALUES = 1 << 24
_MAX_PAIRS = 256
_ROWS_PER_COLUMN = 100
"""A weighted Gram matrix is estimated from about this many rows for each of its columns."""


class Approximation(NamedTuple):
    """A way to build an `Inverse`, and its rough cost in evaluations of the objective."""

    build: Callable[[Objective, Point], Inverse]
    cost: float


def approximations(objective: Objective) -> list[Approximation]:
    """List those that fit in memory, from the roughest to the best."""
    n, d, k = objective.n_rows, objective.width, objective.n_classes
    drawn, filled = sample_size(objective) or n, objective.n_values / n
    summed = min(drawn, _ROWS_PER_COLUMN * d)
    # Rough nanoseconds. They are fixed, not measured, so that every run takes the same steps.
    if objective.dense:
        per_value, gram = 0.4 + 0.1 * k, summed * d * (0.015 * d + 1) + 3 * drawn
    else:
        per_value, gram = 1.5 + 0.8 * k, summed * filled * (2 * filled + 20) + 3e5
    evaluation = 6e4 + objective.n_values * per_value + 3 * n * k + 20 * k * d

    def cost(n_grams: int, n_factors: int, size: int) -> float:
        factor = 0.012 * size**3 + 10 * size**2 + 3e4
        return (n_grams * gram + n_factors * factor) / evaluation

    found = [Approximation(_diagonal, 2.0)]
    if k > 2 and d * d <= _MAX_VALUES:
        # With few rows a column, applying it costs as much as an evaluation, and gains little.
        shared = cost(1, 1, d) * (1 + 3 * min(d / n, 1))
        found.append(Approximation(functools.partial(_by_class, shared=True), shared))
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

    sums, squares = functools.reduce(np.add, objective.by_block(moments))
    means = sums * _reciprocal(sums[:, -1:])
    means[:, -1] = 0
    scales = _reciprocal(squares * (1 + _FREE_DAMPING) - sums * means + objective.ridge)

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

    roots = _grams(objective, point, weights)
    roots.reshape(len(roots), -1)[:, :: objective.width + 1] += objective.ridge
    for gram in roots:
        gram[:] = _root(gram, objective)
    if shared:
        return lambda gradient: _centered(gradient @ roots[0].T @ roots[0])
    return lambda gradient: _centered((gradient[:, None] @ roots.mT @ roots)[:, 0])


def _whole(objective: Objective, point: Point) -> Inverse:
    """The Hessian itself. Adding one vector to every class changes no loss, so the last is held."""
    k, d = objective.n_classes, objective.width
    if k == 2:
        hessian = _grams(objective, point, _class_weights)[0]
        hessian.flat[:: d + 1] += objective.ridge
        root = _root(hessian, objective)
        return lambda gradient: gradient @ root.T @ root

    ties = _ties(objective, point)
    ties += np.diag(objective.ridge / k)
    ties.reshape(k * k, d, d)[:: k + 1] = 0
    ties.reshape(k * k, d, d)[:: k + 1] = -ties.sum(1)
    root = _root(-ties[:-1, :-1].swapaxes(1, 2).reshape((k - 1) * d, -1), objective)

    def inverse(gradient: Floats) -> Floats:
        step = np.zeros((k, d))
        step.reshape(-1)[:-d] = root @ gradient[:-1].reshape(-1) @ root
        return _centered(step)

    return inverse


def _ties(objective: Objective, point: Point) -> Floats:
    """Give, for classes j and l that differ, the Gram matrix with weights p_j p_l."""
    k, d = objective.n_classes, objective.width
    ties = np.zeros((k, k, d, d))
    if _sampled_share(objective) == 1 and (objective.dense or k > 10):
        # With no rows to leave out, one large product is quicker than one for each pair.
        for block, residuals in zip(objective.blocks, point.residuals, strict=True):
            probabilities = _probabilities(block, residuals)
            for part in chunks(len(block.codes), k * d):
                rows = block.matrix[part] if objective.dense else block.matrix[part].toarray()
                spread = (probabilities[:, None, part] * rows.T).reshape(k * d, -1)
                ties += (spread @ spread.T).reshape(k, d, k, d).swapaxes(1, 2)
        return ties
    first, second = np.triu_indices(k, 1)
    for start in range(0, len(first), _MAX_PAIRS):
        pairs = first[start : start + _MAX_PAIRS], second[start : start + _MAX_PAIRS]
        weigh = functools.partial(_pair_weights, pairs)
        ties[pairs] = ties[pairs[::-1]] = _grams(objective, point, weigh)
    return ties


def _grams(objective: Objective, point: Point, weigh: Callable[[Block, Floats], Floats]) -> Floats:
    """Give a Gram matrix for each row of the weights, from a sample where rows are plentiful."""
    share = _sampled_share(objective)

    def grams(i: int) -> Floats:
        block = objective.blocks[i]
        matrix, weights = block.matrix, weigh(block, point.residuals[i])
        if objective.dense and len(weights) * matrix.size <= 1 << 18:
            return (weights[:, None] * matrix.T) @ matrix  # type: ignore[no-any-return]
        found = np.empty((len(weights), objective.width, objective.width))
        for gram, by_row in zip(found, weights, strict=True):
            taken = matrix
            if share < 1:
                importance = by_row * block.leverages
                scale = share * len(by_row) / (importance.sum() + 1e-300)
                rows, counts = thinned(importance, scale)
                taken, by_row = block.take(rows), by_row.take(rows) * counts
            taken = taken * np.sqrt(by_row)[:, None]
            product = taken.T @ taken
            gram[:] = product if objective.dense else product.toarray()
        return found

    return functools.reduce(np.add, objective.by_block(grams))


def _sampled_share(objective: Objective) -> float:
    share = _ROWS_PER_COLUMN * objective.width / objective.n_rows
    return share if share < 0.5 else 1


def _probabilities(block: Block, residuals: Floats) -> Floats:
    """Scaled so that a product of two counts the row as often as it should."""
    probabilities = residuals.copy()
    probabilities[block.codes, np.arange(len(block.codes))] += 1
    return probabilities if block.counts is None else probabilities * np.sqrt(block.counts)


def _pair_weights(pairs: tuple[Rows, Rows], block: Block, residuals: Floats) -> Floats:
    probabilities = _probabilities(block, residuals)
    return probabilities[pairs[0]] * probabilities[pairs[1]]


def _class_weights(block: Block, residuals: Floats) -> Floats:
    """p (1 - p) for each class and row."""
    sizes = np.abs(residuals)
    weights = sizes * (1 + 1e-15 - sizes)
    return weights if block.counts is None else weights * block.counts


def _root(matrix: Floats, objective: Objective) -> Floats:
    """Give R such that `R.T @ R` inverts the matrix, damped as little as rounding allows.

    `whitening` would leave out the faintest directions, and the descent would never take them.
    """
    scale = np.sqrt(_reciprocal(matrix.diagonal()))
    scaled = matrix * scale * scale[:, None]
    damping, failed = _DAMPING if objective.alpha else _FREE_DAMPING, True
    while failed and damping < 1e6:
        scaled.flat[:: len(scaled) + 1] = 1 + damping
        factor, failed = lapack.dpotrf(scaled.T, lower=True)
        damping *= 100
    root: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0] * scale
    return root


def _centered(step: Floats) -> Floats:
    """At the minimum the classes' parameters sum to zero, so every step keeps them so."""
    if len(step) > 1:
        step -= step.sum(0) / len(step)
    return step


def _reciprocal(values: Floats) -> Floats:
    return 1 / np.where(values > 1e-280, values, np.inf)
