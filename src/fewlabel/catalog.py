"""The methods by name, for the command, model files and the tests that every estimator gets."""

from typing import Any, NamedTuple

import fewlabel
from fewlabel._core.errors import InputError, shown, suggestion


class Method(NamedTuple):
    """A public estimator's class name, and a line about it."""

    estimator: str
    description: str


SEMI_SUPERVISED = {
    "auto": Method("AutoClassifier", "a mixture of many models, weighted on left-out labels"),
    "em-least-squares": Method("EMLeastSquares", "least squares with the best-fitting labels"),
    "usm-least-squares": Method("USMLeastSquares", "least squares with all rows' second moments"),
    "ic-least-squares": Method("ICLeastSquares", "implicitly constrained least squares"),
    "kernel-ic-least-squares": Method("KernelICLeastSquares", "the same with a kernel"),
    "em-nearest-mean": Method("EMNearestMean", "the nearest mean, by expectation maximisation"),
    "em-lda": Method("EMLinearDiscriminant", "LDA by expectation maximisation"),
    "mc-nearest-mean": Method("MCNearestMean", "the nearest mean, moved to all rows' mean"),
    "mc-lda": Method("MCLinearDiscriminant", "LDA matched to all rows' moments"),
    "ic-lda": Method("ICLinearDiscriminant", "implicitly constrained LDA"),
    "mcplda": Method("MCPLDA", "LDA that is best under the worst labels"),
    "entropy-logistic": Method(
        "EntropyRegularizedLogistic", "logistic regression that avoids doubt"
    ),
    "harmonic": Method("HarmonicFunction", "labels averaged over a neighbour graph"),
    "label-propagation": Method("LabelPropagation", "the same on a self-tuning graph"),
    "label-spreading": Method("LabelSpreading", "labels that fade along a graph"),
    "poisson": Method("PoissonLearning", "labels as sources on a graph, for very few"),
    "laplacian-least-squares": Method(
        "LaplacianLeastSquares", "least squares, smooth along a graph"
    ),
    "laplacian-svm": Method("LaplacianSVM", "an SVM, smooth along a graph"),
    "tsvm": Method("TSVM", "an SVM whose margin avoids unlabelled rows"),
    "linear-tsvm": Method("LinearTSVM", "the same for long or sparse tables"),
    "s4vm": Method("S4VM", "an SVM that hedges over several wide margins"),
    "wellsvm": Method("WellSVM", "a convex relaxation of the TSVM"),
    "democratic": Method("DemocraticCoLearning", "unlike learners that outvote each other"),
}
LEARNERS = {
    "least-squares": Method("LeastSquaresClassifier", "linear regression on class indicators"),
    "kernel-least-squares": Method(
        "KernelLeastSquaresClassifier", "kernel ridge regression on class indicators"
    ),
    "nearest-mean": Method("NearestMeanClassifier", "the nearest class mean"),
    "lda": Method("LinearDiscriminantClassifier", "linear discriminant analysis"),
    "qda": Method("QuadraticDiscriminantClassifier", "quadratic discriminant analysis"),
    "naive-bayes": Method("NaiveBayesClassifier", "Gaussian naive Bayes"),
    "logistic": Method("LogisticClassifier", "ridge logistic regression"),
    "tree": Method("PrunedTreeClassifier", "a classification tree, pruned by cross-validation"),
    "random-tree": Method("RandomTreeClassifier", "one tree of a random forest"),
}
WRAPPERS = {
    "self": Method("SelfTraining", "self-training: adopts confident predictions"),
    "self-learning": Method("SelfLearning", "self-learning: relabels until nothing changes"),
    "setred": Method("Setred", "self-training that consults neighbours"),
    "co-training": Method("CoTraining", "learners on different columns teach each other"),
    "tri-training": Method("TriTraining", "two learners that agree teach a third"),
    "co-forest": Method("CoForest", "each of an ensemble learns from the rest"),
}


def estimator_classes() -> list[type]:
    """List the class of every method."""
    methods = [*SEMI_SUPERVISED.values(), *LEARNERS.values(), *WRAPPERS.values()]
    return [getattr(fewlabel, method.estimator) for method in methods]


def method_names() -> list[str]:
    """List every name that `make` takes."""
    wrapped = (f"{wrapper}-{learner}" for wrapper in WRAPPERS for learner in LEARNERS)
    return [*SEMI_SUPERVISED, *LEARNERS, *wrapped]


def make(name: str) -> Any:
    """Give a new estimator with default arguments. A class's own name works too."""
    key = name.strip().lower().replace("_", "-")
    for short, method in (SEMI_SUPERVISED | LEARNERS | WRAPPERS).items():
        if key in (short, method.estimator.lower()):
            return getattr(fewlabel, method.estimator)()
    for short, wrapper in WRAPPERS.items():
        if (learner := key.removeprefix(f"{short}-")) in LEARNERS:
            return getattr(fewlabel, wrapper.estimator)(make(learner))
    raise InputError(f"There is no method {shown(name)}. {suggestion(name, method_names())}")
