"""Semi-supervised methods around any learner."""

from fewlabel.wrappers._adapter import SemiSupervised
from fewlabel.wrappers._self_learning import SelfLearning
from fewlabel.wrappers._self_training import SelfTraining

__all__ = ["SelfLearning", "SelfTraining", "SemiSupervised"]
