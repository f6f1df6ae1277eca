"""The logistic objective plus the entropy of unlabelled rows, minimised by L-BFGS."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._numerics.logistic import LogisticFit
from fewlabel._numerics.logistic_loss import Block, Objective, block_parts, centered_rows
from fewlabel._numerics.threads import in_threads
from fewlabel._numerics.whitening import whitening

_CURVATURE = 0.05
"""A typical row's p (1 - p)."""
_MAX_WHITENED = 1000


def lower_entropy(
    X: Any,
    codes: Codes,
    start: LogisticFit,
    alpha: float,
    weight: float,
    fit_intercept: bool,
    max_iter: int,
) -> LogisticFit:
    """Descend from a fit to the labelled rows."""
    n_classes = len(start.offsets)

    def blocks(rows: Rows, weight: float | None) -> list[Block]:
        def block(part: slice) -> Block:
            matrix = centered_rows(X, rows[part], start.center, fit_intercept)
            return Block(matrix, codes[rows[part]]) if weight is None else _Doubts(matrix, weight)

        return list(in_threads(block, block_parts(X, len(rows), n_classes)))

    labeled, unlabeled = (codes >= 0).nonzero()[0], (codes < 0).nonzero()[0]
    objective = Objective(blocks(labeled, None) + blocks(unlabeled, weight), n_classes, alpha)
    origin = np.column_stack([start.weights, start.offsets])
    origin = origin[1:] - origin[:1] if n_classes == 2 else origin
    root = _preconditioner(objective)

    def parameters(flat: Floats) -> Floats:
        return origin + flat.reshape(len(origin), -1) @ root  # type: ignore[no-any-return]

    def evaluate(flat: Floats) -> tuple[float, Floats]:
        point = objective.at(parameters(flat))
        return point.value, (point.gradient @ root.T).ravel()

    options: Any = {"maxiter": max_iter, "ftol": 1e-12, "gtol": 1e-7, "maxcor": 20}
    zero = np.zeros(len(origin) * root.shape[0])
    found = minimize(evaluate, zero, jac=True, method="L-BFGS-B", options=options)
    best = parameters(found.x) * [[-0.5], [0.5]] if n_classes == 2 else parameters(found.x)
    # Its other complaint is a line search that rounding has stopped, at the optimum.
    status: Any = "max_iter" if found.status == 1 else "converged"
    weights, offsets = best[:, :-1].copy(), best[:, -1].copy()
    return LogisticFit(start.center, weights, offsets, float(found.fun), found.nit, status)


class _Doubts(Block):
    """Unlabelled rows, whose loss is `weight` times their entropy."""

    def __init__(self, matrix: Any, weight: float) -> None:
        super().__init__(matrix, np.full(matrix.shape[0], -1, np.int32))
        self.weight = weight

    def evaluate(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        logs = self.scores(parameters)
        if binary := len(logs) == 1:
            logs = np.vstack([np.zeros_like(logs), logs])
        logs -= logs.max(0)
        shares = np.exp(np.maximum(logs, -300, out=logs))
        totals = shares.sum(0)
        shares /= totals
        means = np.einsum("ki,ki->i", shares, logs)
        slopes = shares[binary:] * (means - logs[binary:])
        entropy = float(np.log(totals).sum() - means.sum())
        return self.weight * entropy, self.weight * (slopes @ self.matrix), slopes[:, :0]


def _preconditioner(objective: Objective) -> Any:
    """Give a matrix that roughly whitens the curvature, so that the columns' units don't matter."""
    weights = [_CURVATURE * getattr(block, "weight", 1.0) for block in objective.blocks]
    matrices = [block.matrix for block in objective.blocks]
    if objective.dense and objective.width <= _MAX_WHITENED:
        parts = objective.by_block(lambda i: weights[i] * (matrices[i].T @ matrices[i]))
        curvature = sum(parts, np.diag(objective.ridge))
        return whitening(curvature, curvature.diagonal()).root
    sizes = sum(
        objective.by_block(lambda i: weights[i] * (matrices[i] ** 2).sum(0)), objective.ridge
    )
    return sparse.diags_array(np.where(sizes > 0, sizes, np.inf) ** -0.5)
