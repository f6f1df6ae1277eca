"""Fair experiments: splits, measures, the one runner, and results as plain data."""

from fewlabel.evaluation.cross_validation import cross_validate
from fewlabel.evaluation.labeled_k_fold import LabeledKFold
from fewlabel.evaluation.learning_curves import learning_curve
from fewlabel.evaluation.results import Result

__all__ = ["LabeledKFold", "Result", "cross_validate", "learning_curve"]
