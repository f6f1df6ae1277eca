"""Soft labels: rows of non-negative numbers that sum to 1."""

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.jit import kernel


@kernel
def project_rows(values: Floats) -> None:
    """Move each row, in place, to the nearest point of the simplex (Michelot, 1986)."""
    for i in range(len(values)):
        level, n_above = -np.inf, values.shape[1] + 1
        while True:
            total, count = 0.0, 0
            for k in range(values.shape[1]):
                if values[i, k] > level:
                    total, count = total + values[i, k], count + 1
            if count == 0 or count >= n_above:
                break
            level, n_above = (total - 1) / count, count
        for k in range(values.shape[1]):
            values[i, k] = max(values[i, k] - level, 0.0)
