"""Penalised logistic regression, binary and multinomial."""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._numerics.logistic_blas import one_blas_thread
from fewlabel._numerics.logistic_descent import Status, descend
from fewlabel._numerics.logistic_loss import Block, Objective, centered_rows
from fewlabel._numerics.scores import linear_scores
from fewlabel._numerics.threads import chunks, in_threads

TOL = 1e-10
MAX_ITER = 1000


class LogisticFit(NamedTuple):
    """Scores are `(x - center) @ weights.T + offsets`, with one column for each class."""

    center: Floats
    weights: Floats
    offsets: Floats
    objective: float
    n_iter: int
    status: Status


def logistic_scores(X: Any, rows: Rows, center: Floats, weights: Floats, offsets: Floats) -> Floats:
    """Score `X[rows]`, dense or CSR."""
    if isinstance(X, np.ndarray):
        return linear_scores(X, rows, center, weights, offsets)
    return np.ascontiguousarray(X[rows] @ weights.T + (offsets - (weights * center).sum(1)))


def fit_logistic(
    X: Any,
    codes: Codes,
    n_classes: int,
    alpha: float = 0.5,
    *,
    fit_intercept: bool = True,
    start: LogisticFit | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
) -> LogisticFit:
    """Fit to the rows whose code is not -1."""
    solver = LogisticSolver(X, n_classes, alpha, fit_intercept, tol, max_iter)
    return solver.solve((codes >= 0).nonzero()[0], codes, start)


class LogisticSolver:
    """Fits to a growing set of rows of X."""

    def __init__(
        self, X: Any, n_classes: int, alpha: float, fit_intercept: bool, tol: float, max_iter: int
    ) -> None:
        self._X, self._n_classes, self._alpha = X, n_classes, alpha
        self._fit_intercept, self._tol, self._max_iter = fit_intercept, tol, max_iter
        self._rows: list[Rows] = []
        self._blocks: list[Block] = []
        self._center = np.zeros(X.shape[1])

    def solve(self, new_rows: Rows, codes: Codes, start: LogisticFit | None) -> LogisticFit:
        X, k = self._X, self._n_classes
        if not self._rows and self._fit_intercept and isinstance(X, np.ndarray):
            self._center = X[new_rows[:1000]].mean(0, dtype=float)
        parts = [new_rows[part] for part in chunks(len(new_rows), X.size // X.shape[0])]
        self._rows += parts
        self._blocks += in_threads(
            lambda rows: Block(centered_rows(X, rows, self._center, self._fit_intercept), codes),
            parts,
        )
        for rows, block in zip(self._rows, self._blocks, strict=True):
            block.codes = codes.take(rows)
        objective = Objective(self._blocks, k, self._alpha)
        first = np.zeros((1 if k == 2 else k, objective.width))
        if start is not None:
            first = np.column_stack([start.weights, start.offsets])
            first = first[1:] - first[:1] if k == 2 else first
        with one_blas_thread():
            found, *rest = descend(objective, objective.at(first), self._tol, self._max_iter)
        found = found * [[-0.5], [0.5]] if k == 2 else found
        return LogisticFit(self._center, found[:, :-1].copy(), found[:, -1].copy(), *rest)
