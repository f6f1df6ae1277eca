"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
"""Row numbers."""
Codes = NDArray[np.int32]
"""Classes numbered from 0 in sorted order; -1 is a row without a label."""


def is_sparse(X: object) -> bool:
    """SciPy's `issparse`, which mypy would take to mean a class without attributes."""
    return sp.issparse(X)
