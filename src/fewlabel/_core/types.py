"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
"""Row numbers."""
Codes = NDArray[np.int32]
"""Classes numbered from 0 in sorted order; -1 is a row without a label."""
