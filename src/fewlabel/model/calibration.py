"""Maps an estimator's own confidence to the chance that it is right."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from fewlabel._core.errors import InputError
from fewlabel._core.types import Array, Floats
from fewlabel.model.training import Training

_EXTREME = 1e-4


class Calibration(NamedTuple):
    """A straight line from log odds to log odds. The default changes nothing."""

    slope: float = 1.0
    intercept: float = 0.0

    def apply(self, confidences: Floats) -> Floats:
        """Give calibrated confidences."""
        if self == Calibration():
            return confidences
        return np.asarray(expit(self.slope * _log_odds(confidences) + self.intercept))


def calibrate_training(training: Training) -> Calibration:
    """Calibrate on left-out labels. Without any, confidence is no more than mild."""
    try:
        if len(training.judged):
            guesses = training.left_out
            truth = training.labels.codes[training.judged]
            return calibrate(guesses.confidences(), guesses.codes == truth)
    except InputError as error:
        warnings.warn(f"The confidences are cautious guesses. {error}", stacklevel=2)
    return Calibration(slope=0.1)


def calibrate(confidences: Floats, correct: Array) -> Calibration:
    """Fit the line to left-out predictions. It never slopes down.

    A few labels cannot settle two numbers, so there are weak priors: a slope near 1/2, and a
    typical row right about as often as claimed, though no more than 9 times in 10.
    """
    odds = _log_odds(confidences)
    center = float(odds.mean())
    odds, signs = odds - center, np.where(correct, 1.0, -1.0)
    prior, precision = np.array([0.5, min(center, 2.2)]), np.array([1 / 0.4**2, 1 / 1.5**2])

    def objective(line: Floats) -> tuple[float, Floats]:
        margins = signs * (line[0] * odds + line[1])
        pulls = -signs * expit(-margins)
        loss = precision @ (line - prior) ** 2 / 2 - log_expit(margins).sum()
        return float(loss), precision * (line - prior) + np.array([pulls @ odds, pulls.sum()])

    slope, level = minimize(objective, prior, jac=True, bounds=[(0.01, None), (None, None)]).x
    return Calibration(float(slope), float(level - slope * center))


def _log_odds(confidences: Floats) -> Floats:
    return np.asarray(logit(confidences.clip(_EXTREME, 1 - _EXTREME)))
