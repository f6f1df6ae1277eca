"""Decision trees."""

from fewlabel.trees._pruned_tree import PrunedTreeClassifier

__all__ = ["PrunedTreeClassifier"]
