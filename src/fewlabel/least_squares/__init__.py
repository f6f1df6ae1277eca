"""Classifiers that regress class indicators on the features."""

from fewlabel.least_squares._em import EMLeastSquares
from fewlabel.least_squares._ic import ICLeastSquares
from fewlabel.least_squares._kernel import KernelLeastSquaresClassifier
from fewlabel.least_squares._kernel_ic import KernelICLeastSquares
from fewlabel.least_squares._least_squares import LeastSquaresClassifier
from fewlabel.least_squares._usm import USMLeastSquares

__all__ = [
    "EMLeastSquares",
    "ICLeastSquares",
    "KernelICLeastSquares",
    "KernelLeastSquaresClassifier",
    "LeastSquaresClassifier",
    "USMLeastSquares",
]
