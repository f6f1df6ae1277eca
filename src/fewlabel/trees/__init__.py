"""Classification trees."""

from fewlabel.trees._pruned_tree import PrunedTreeClassifier
from fewlabel.trees._random_tree import RandomTreeClassifier

__all__ = ["PrunedTreeClassifier", "RandomTreeClassifier"]
