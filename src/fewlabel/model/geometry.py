"""Places a table's rows in space, to draw them and to tell which are alike."""

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from fewlabel._core.types import Floats
from fewlabel.tables.encoding import Abilities, Encoder


def coordinates(features: pd.DataFrame, n_axes: int) -> Floats:
    """Give the rows' leading principal components, with gaps filled and zeros for lacking axes.

    Numbers count by their rank, so that no outlier takes an axis to itself. A category or a
    text counts about as much as one number.
    """
    numbers = features.select_dtypes(float).columns
    ranked = features.copy()
    ranked[numbers] = features[numbers].rank(pct=True) * 2
    matrix = Encoder.learn(ranked, Abilities()).encode(ranked).to_numpy(float)
    left, sizes, _ = randomized_svd(
        matrix - matrix.mean(0), min(n_axes, *matrix.shape), random_state=0
    )
    return np.pad(left * sizes, ((0, 0), (0, n_axes - len(sizes))))
