"""Logistic regression."""

from fewlabel.logistic._logistic import LogisticClassifier

__all__ = ["LogisticClassifier"]
