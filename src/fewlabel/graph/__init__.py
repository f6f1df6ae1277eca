"""Methods that follow a graph of neighbouring rows."""

from fewlabel.graph._harmonic import HarmonicFunction
from fewlabel.graph._label_propagation import LabelPropagation
from fewlabel.graph._label_spreading import LabelSpreading
from fewlabel.graph._laplacian_least_squares import LaplacianLeastSquares
from fewlabel.graph._laplacian_svm import LaplacianSVM
from fewlabel.graph._poisson import PoissonLearning

__all__ = [
    "HarmonicFunction",
    "LabelPropagation",
    "LabelSpreading",
    "LaplacianLeastSquares",
    "LaplacianSVM",
    "PoissonLearning",
]
