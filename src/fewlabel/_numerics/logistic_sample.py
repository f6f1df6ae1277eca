"""A weighted sample of rows that stands in for a long table.

Rows far on their right side add almost nothing to the loss or its derivatives, and self-training
adds such rows by the hundred thousand. The sample keeps the doubtful ones and a few of the rest.
"""

from typing import Any

import numpy as np
from scipy import sparse

from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._numerics.logistic_loss import Block, Objective, Point, block_parts

_MIN_ROWS = 4000
_ROWS_PER_PARAMETER = 20
_MIN_SHARE = 1 / 20


def sample_size(objective: Objective) -> int:
    """The rows that a sample needs, or 0 if it would save too little."""
    n_parameters = (objective.n_classes - 1) * objective.width
    size = max(_MIN_ROWS, _ROWS_PER_PARAMETER * n_parameters, _MIN_SHARE * objective.n_rows)
    return int(size) if 3 * size <= objective.n_rows else 0


def sampled(objective: Objective, point: Point, size: int) -> Objective:
    """Give an objective of about `size` rows that is close to this one around `point`."""

    def importance(i: int) -> Floats:
        # The root leaves room for rows that become doubtful as the parameters move.
        return np.sqrt(np.abs(point.residuals[i]).max(0)) * objective.blocks[i].leverages  # type: ignore[no-any-return]

    importances = list(objective.by_block(importance))
    scale = _scale(np.concatenate([part[::8] for part in importances]), size / objective.n_rows)

    def draw(i: int) -> tuple[Any, Codes, Floats]:
        rows, counts = thinned(importances[i], scale)
        return objective.blocks[i].take(rows), objective.blocks[i].codes.take(rows), counts

    matrices, codes_drawn, counts_drawn = zip(*objective.by_block(draw), strict=True)
    matrix = np.vstack(matrices) if objective.dense else sparse.vstack(matrices, format="csr")
    codes, counts = np.concatenate(codes_drawn), np.concatenate(counts_drawn)
    parts = block_parts(matrix, len(codes), objective.n_classes)
    blocks = [Block(matrix[part], codes[part], counts[part]) for part in parts]
    return Objective(blocks, objective.n_classes, objective.alpha)


def thinned(importance: Floats, scale: float) -> tuple[Rows, Floats]:
    """Draw rows with chances `scale * importance`; give them and how many each stands for."""
    # Evenly spaced marks on the running total: no seed is needed, and the spread is small.
    chances = np.minimum(importance * scale, 1)
    marks = (np.cumsum(chances) + 0.5).astype(np.intp)
    marks[1:] -= marks[:-1].copy()
    rows = (marks > 0).nonzero()[0]
    return rows, 1 / chances.take(rows)


def _scale(importance: Floats, share: float) -> float:
    """Find about the scale at which chances, capped at 1, have the mean `share`."""
    scale = share / (float(importance.mean()) + 1e-200)
    for _ in range(8):
        scale *= share / (float(np.minimum(importance * scale, 1).mean()) + 1e-10)
    return scale
