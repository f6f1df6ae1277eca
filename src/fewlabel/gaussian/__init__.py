"""Classifiers that model each class as a normal distribution."""

from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier
from fewlabel.gaussian._naive_bayes import NaiveBayesClassifier
from fewlabel.gaussian._nearest_mean import NearestMeanClassifier
from fewlabel.gaussian._quadratic_discriminant import QuadraticDiscriminantClassifier

__all__ = [
    "LinearDiscriminantClassifier",
    "NaiveBayesClassifier",
    "NearestMeanClassifier",
    "QuadraticDiscriminantClassifier",
]
