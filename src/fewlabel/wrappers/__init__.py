"""Semi-supervised methods around any learner."""

from fewlabel.wrappers._adapter import SemiSupervised
from fewlabel.wrappers._co_forest import CoForest
from fewlabel.wrappers._co_training import CoTraining
from fewlabel.wrappers._democratic import DemocraticCoLearning
from fewlabel.wrappers._self_learning import SelfLearning
from fewlabel.wrappers._self_training import SelfTraining
from fewlabel.wrappers._setred import Setred
from fewlabel.wrappers._tri_training import TriTraining

__all__ = [
    "CoForest",
    "CoTraining",
    "DemocraticCoLearning",
    "SelfLearning",
    "SelfTraining",
    "SemiSupervised",
    "Setred",
    "TriTraining",
]
