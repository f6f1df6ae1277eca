"""Soft labels, with one column for each data row.

With several rows they are non-negative and sum to 1 down each column. A single row stands for
the two classes of a regression, and lies between -1/2 and 1/2.
"""

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.jit import kernel


def project(values: Floats) -> Floats:
    """Give the nearest soft labels."""
    if len(values) == 1:
        return np.minimum(np.maximum(values, -0.5), 0.5)
    labels = np.array(values, order="C")
    if len(values) == 2:
        labels[1] = project((values[1:] - values[:1]) / 2) + 0.5
        labels[0] = 1 - labels[1]
    else:
        _project(labels)
    return labels


def least_costs(costs: Floats) -> Floats:
    """Give, for each column, the least product of its costs with any soft label."""
    return -0.5 * np.abs(costs[0]) if len(costs) == 1 else costs.min(0)  # type: ignore[no-any-return]


@kernel
def _project(values: Floats) -> None:
    """Michelot's method (1986), in place."""
    for i in range(values.shape[1]):
        level, n_above = -np.inf, len(values) + 1
        while True:
            total, count = 0.0, 0
            for k in range(len(values)):
                if values[k, i] > level:
                    total, count = total + values[k, i], count + 1
            if count == 0 or count >= n_above:
                break
            level, n_above = (total - 1) / count, count
        for k in range(len(values)):
            values[k, i] = max(values[k, i] - level, 0.0)
