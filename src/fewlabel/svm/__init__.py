"""Transductive support vector machines."""

from fewlabel.svm._linear_tsvm import LinearTSVM
from fewlabel.svm._s4vm import S4VM
from fewlabel.svm._tsvm import TSVM
from fewlabel.svm._wellsvm import WellSVM

__all__ = ["S4VM", "TSVM", "LinearTSVM", "WellSVM"]
