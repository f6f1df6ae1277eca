"""Classifiers that regress class indicators on the features."""

from fewlabel.least_squares._least_squares import LeastSquaresClassifier

__all__ = ["LeastSquaresClassifier"]
