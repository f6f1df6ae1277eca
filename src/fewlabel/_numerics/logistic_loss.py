"""The logistic objective, its gradient, and the blocks of rows that they are summed over.

Parameters have one row for two classes and one for each class otherwise. Their last column is
the intercept. Scores have one *column* for each row scored, so that NumPy runs along rows.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._numerics.threads import Result, chunks, in_threads

_LOWEST = -300.0
"""Scores are cut off here, since arithmetic on numbers near underflow is slow."""


def block_parts(X: Any, n_rows: int, n_classes: int) -> list[slice]:
    """Cut rows like those of X into pieces that stay in cache along with their scores."""
    width = 2 * (X.size // X.shape[0] + n_classes)
    # Each block makes a whole gradient, so very wide sparse rows go in longer blocks.
    return chunks(n_rows, width // (1 + X.shape[1] // 50_000))


def centered_rows(X: Any, rows: Rows, center: Floats, fit_intercept: bool) -> Any:
    """Copy `X[rows] - center` and append the intercept's column, of zeros if there is none."""
    if isinstance(X, np.ndarray):
        # Products run about twice as fast along the longer side.
        matrix = np.empty((len(rows), X.shape[1] + 1), order="F" if len(rows) > X.shape[1] else "C")
        np.subtract(X.take(rows, 0) if X.flags.c_contiguous else X[rows], center, matrix[:, :-1])
        matrix[:, -1] = fit_intercept
        return matrix
    ones = sparse.csr_array(np.full((len(rows), 1), float(fit_intercept)))
    taken = sparse.csr_array(X[rows], dtype=float)
    if center.any():
        taken = taken - ones @ sparse.csr_array(center[None])
    return sparse.hstack([taken, ones], format="csr")


def row_losses(scores: Floats, codes: Codes) -> tuple[Floats, Floats]:
    """Give each row's loss and its derivatives by the scores, which are overwritten.

    Both keep their relative precision where a row is all but certain.
    """
    if len(scores) == 1:
        signs = 1.0 - 2 * codes
        wrongness = np.maximum(scores[0] * signs, _LOWEST)
        losses = np.log1p(np.exp(np.minimum(wrongness, -_LOWEST)))
        np.maximum(losses, wrongness, out=losses)
        return losses, (np.exp(wrongness - losses) * signs)[None]
    own = codes * np.intp(len(codes)) + np.arange(len(codes))
    flat = scores.reshape(-1)
    scores -= scores.max(0)
    own_scores = flat.take(own)
    np.exp(np.maximum(scores, _LOWEST, out=scores), out=scores)
    own_odds = flat.take(own)
    flat[own] = 0
    others = scores.sum(0)
    flat[own] = -others
    scores *= 1 / (others + own_odds)
    return np.log1p(others + (own_odds - 1)) - own_scores, scores


class Block:
    """Some centred rows, dense or CSR, with their classes. A row may stand for `counts` rows."""

    def __init__(self, matrix: Any, codes: Codes, counts: Floats | None = None) -> None:
        self.matrix, self.codes, self.counts = matrix, codes, counts

    def take(self, rows: Rows) -> Any:
        """Copy some rows, keeping the layout."""
        if isinstance(self.matrix, np.ndarray) and self.matrix.flags.f_contiguous:
            return self.matrix.T.take(rows, 1).T
        return self.matrix[rows]

    def scores(self, parameters: Floats) -> Floats:
        return np.ascontiguousarray(parameters @ self.matrix.T)

    def evaluate(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """Give the summed loss, its gradient, and probabilities less targets."""
        losses, residuals = row_losses(self.scores(parameters), self.codes)
        if self.counts is None:
            return float(losses.sum()), residuals @ self.matrix, residuals
        return float(losses @ self.counts), (residuals * self.counts) @ self.matrix, residuals

    @functools.cached_property
    def leverages(self) -> Floats:
        """How unusual each row is, 1 on average. A sample must not miss a rare column's rows."""
        squares = self.matrix**2
        totals = squares.sum(0)
        sizes: Floats = squares @ (1 / np.where(totals > 1e-300, totals, np.inf)) + 1e-300
        return sizes / float(sizes.mean())


class Point(NamedTuple):
    """The objective at some parameters, with the residuals of each block."""

    parameters: Floats
    value: float
    gradient: Floats
    residuals: list[Floats]


class Objective:
    """The rows' summed loss plus `alpha` times the squared coefficients."""

    def __init__(self, blocks: list[Block], n_classes: int, alpha: float) -> None:
        self.blocks, self.n_classes, self.alpha = blocks, n_classes, alpha
        self.n_rows = sum(len(block.codes) for block in blocks)
        self.n_values = sum(int(block.matrix.size) for block in blocks)
        self.width = int(blocks[0].matrix.shape[1])
        self.dense = isinstance(blocks[0].matrix, np.ndarray)
        self.ridge = np.full(self.width, 2.0 * alpha)
        self.ridge[-1] = 0

    def at(self, parameters: Floats) -> Point:
        gradient = parameters * self.ridge
        value, residuals = float(np.vdot(gradient, parameters)) / 2, []
        for part in self.by_block(lambda i: self.blocks[i].evaluate(parameters)):
            value += part[0]
            gradient += part[1]
            residuals.append(part[2])
        return Point(parameters, value, gradient, residuals)

    def by_block(self, function: Callable[[int], Result]) -> Iterator[Result]:
        """Yield `function` of each block's number, in threads if there is enough work."""
        numbers = range(len(self.blocks))
        small = self.n_values + 4 * self.n_rows * self.n_classes < 1 << 20
        return map(function, numbers) if small else in_threads(function, numbers)
