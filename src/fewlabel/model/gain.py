"""Estimates the gain in accuracy from the unlabelled rows, with an interval."""

import math
from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Codes
from fewlabel.model.training import Guesses

Z_90 = 1.6449


class Gain(NamedTuple):
    """An estimate and its 90% interval."""

    estimate: float
    low: float
    high: float


def estimate_gain(truth: Codes, semi: Guesses, supervised: Guesses) -> Gain:
    """Compare two methods on the same left-out labels (Agresti and Min, 2005)."""
    differences = (semi.codes == truth).astype(float) - (supervised.codes == truth)
    n, net = len(truth) + 2, float(differences.sum())
    margin = Z_90 * math.sqrt(np.count_nonzero(differences) + 1 - net**2 / n) / n
    return Gain(net / len(truth), max(net / n - margin, -1), min(net / n + margin, 1))
