"""The default method: a mixture of many cheap models, weighted by their left-out scores."""

from fewlabel.auto._classifier import AutoClassifier

__all__ = ["AutoClassifier"]
