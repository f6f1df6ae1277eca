"""Classifiers that model each class as a normal distribution."""

from fewlabel.gaussian._em_linear_discriminant import EMLinearDiscriminant
from fewlabel.gaussian._em_nearest_mean import EMNearestMean
from fewlabel.gaussian._ic_linear_discriminant import ICLinearDiscriminant
from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier
from fewlabel.gaussian._mc_linear_discriminant import MCLinearDiscriminant
from fewlabel.gaussian._mc_nearest_mean import MCNearestMean
from fewlabel.gaussian._mcplda import MCPLDA
from fewlabel.gaussian._naive_bayes import NaiveBayesClassifier
from fewlabel.gaussian._nearest_mean import NearestMeanClassifier
from fewlabel.gaussian._quadratic_discriminant import QuadraticDiscriminantClassifier

__all__ = [
    "MCPLDA",
    "EMLinearDiscriminant",
    "EMNearestMean",
    "ICLinearDiscriminant",
    "LinearDiscriminantClassifier",
    "MCLinearDiscriminant",
    "MCNearestMean",
    "NaiveBayesClassifier",
    "NearestMeanClassifier",
    "QuadraticDiscriminantClassifier",
]
