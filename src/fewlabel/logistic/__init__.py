"""Logistic regression."""

from fewlabel.logistic._entropy_regularized import EntropyRegularizedLogistic
from fewlabel.logistic._logistic import LogisticClassifier

__all__ = ["EntropyRegularizedLogistic", "LogisticClassifier"]
