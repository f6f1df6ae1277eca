"""Our classes that a model file may hold, by the names that it knows them under.

A name is part of the format and never changes; the place beside it follows the code.
`python tests/fixtures/refresh.py` adds the lines that are missing.
"""

import pkgutil

PLACES = {
    "AutoClassifier": "auto._classifier:AutoClassifier",
    "Axes": "_numerics.axes:Axes",
    "Calibration": "model.calibration:Calibration",
    "Cells": "_numerics.approximate_neighbours:Cells",
    "Cloud": "_numerics.cloud:Cloud",
    "Clustered": "auto._kernel_members:Clustered",
    "Clusters": "_numerics.clustering:Clusters",
    "CoForest": "wrappers._co_forest:CoForest",
    "CoTraining": "wrappers._co_training:CoTraining",
    "DemocraticCoLearning": "wrappers._democratic:DemocraticCoLearning",
    "Diffused": "auto._kernel_members:Diffused",
    "EMLeastSquares": "least_squares._em:EMLeastSquares",
    "EMLinearDiscriminant": "gaussian._em_linear_discriminant:EMLinearDiscriminant",
    "EMNearestMean": "gaussian._em_nearest_mean:EMNearestMean",
    "Encoder": "tables.encoding:Encoder",
    "Ensemble": "auto._ensemble:Ensemble",
    "EntropyRegularizedLogistic": "logistic._entropy_regularized:EntropyRegularizedLogistic",
    "Expansion": "_fitting.kernel:Expansion",
    "Factor": "tables.features:Factor",
    "Features": "tables.features:Features",
    "Forest": "_numerics.forest:Forest",
    "Gaussian": "auto._kernel_members:Gaussian",
    "Geometry": "auto._views:Geometry",
    "HarmonicFunction": "graph._harmonic:HarmonicFunction",
    "ICLeastSquares": "least_squares._ic:ICLeastSquares",
    "ICLinearDiscriminant": "gaussian._ic_linear_discriminant:ICLinearDiscriminant",
    "Indicators": "tables.encoding:Indicators",
    "Kernel": "_fitting.kernel:Kernel",
    "KernelICLeastSquares": "least_squares._kernel_ic:KernelICLeastSquares",
    "KernelLeastSquaresClassifier": "least_squares._kernel:KernelLeastSquaresClassifier",
    "LabelPropagation": "graph._label_propagation:LabelPropagation",
    "LabelSpreading": "graph._label_spreading:LabelSpreading",
    "LabeledKFold": "evaluation.labeled_k_fold:LabeledKFold",
    "LaplacianLeastSquares": "graph._laplacian_least_squares:LaplacianLeastSquares",
    "LaplacianSVM": "graph._laplacian_svm:LaplacianSVM",
    "LearnerInput": "tables.learner_input:LearnerInput",
    "LeastSquaresClassifier": "least_squares._least_squares:LeastSquaresClassifier",
    "Linear": "auto._kernel_members:Linear",
    "LinearDiscriminantClassifier": "gaussian._linear_discriminant:LinearDiscriminantClassifier",
    "LinearTSVM": "svm._linear_tsvm:LinearTSVM",
    "Logistic": "auto._supervised_members:Logistic",
    "LogisticClassifier": "logistic._logistic:LogisticClassifier",
    "MCLinearDiscriminant": "gaussian._mc_linear_discriminant:MCLinearDiscriminant",
    "MCNearestMean": "gaussian._mc_nearest_mean:MCNearestMean",
    "MCPLDA": "gaussian._mcplda:MCPLDA",
    "Mixture": "auto._mixing:Mixture",
    "NaiveBayesClassifier": "gaussian._naive_bayes:NaiveBayesClassifier",
    "NearestMeanClassifier": "gaussian._nearest_mean:NearestMeanClassifier",
    "Points": "_numerics.neighbours:Points",
    "PoissonLearning": "graph._poisson:PoissonLearning",
    "PrunedTreeClassifier": "trees._pruned_tree:PrunedTreeClassifier",
    "PruningTable": "_numerics.tree.pruning:PruningTable",
    "QuadraticDiscriminantClassifier": "gaussian:QuadraticDiscriminantClassifier",
    "RandomTreeClassifier": "trees._random_tree:RandomTreeClassifier",
    "Reader": "auto._input:Reader",
    "S4VM": "svm._s4vm:S4VM",
    "Scales": "auto._scales:Scales",
    "Schema": "auto._input:Schema",
    "SelfLearning": "wrappers._self_learning:SelfLearning",
    "SelfTraining": "wrappers._self_training:SelfTraining",
    "SemiSupervised": "wrappers._adapter:SemiSupervised",
    "Setred": "wrappers._setred:Setred",
    "Shares": "auto._supervised_members:Shares",
    "TSVM": "svm._tsvm:TSVM",
    "Topics": "tables.text:Topics",
    "Tree": "_numerics.tree.rules:Tree",
    "Trees": "auto._supervised_members:Trees",
    "TriTraining": "wrappers._tri_training:TriTraining",
    "USMLeastSquares": "least_squares._usm:USMLeastSquares",
    "Weighted": "auto._relevance_members:Weighted",
    "WellSVM": "svm._wellsvm:WellSVM",
    "WordWeights": "tables.text:WordWeights",
}


def class_named(name: str) -> type:
    """Give the class that a file means by a name."""
    if name not in PLACES:
        raise ValueError(f"it holds a {name[:60]!r}, which only a later fewlabel may know")
    kind: type = pkgutil.resolve_name(f"fewlabel.{PLACES[name]}")
    return kind


def name_of(kind: type) -> str | None:
    """Give a class's name in files, if it has one."""
    alike = (name for name, place in PLACES.items() if place.endswith(f":{kind.__name__}"))
    return next((name for name in alike if class_named(name) is kind), None)
