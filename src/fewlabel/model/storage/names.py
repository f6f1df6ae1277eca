"""Our classes that a model file may hold, by the names that it knows them under.

A name is part of the format and never changes; the place beside it follows the code.
`python tests/fixtures/refresh.py` adds the lines that are missing.
"""

import pkgutil

PLACES = {
    "AutoClassifier": "auto._classifier:AutoClassifier",
    "Axes": "_numerics.axes:Axes",
    "Calibration": "model.calibration:Calibration",
    "Clustered": "auto._kernel_members:Clustered",
    "Clusters": "_numerics.clustering:Clusters",
    "Diffused": "auto._kernel_members:Diffused",
    "Encoder": "tables.encoding:Encoder",
    "Ensemble": "auto._ensemble:Ensemble",
    "Factor": "tables.features:Factor",
    "Features": "tables.features:Features",
    "Forest": "_numerics.forest:Forest",
    "Gaussian": "auto._kernel_members:Gaussian",
    "Geometry": "auto._views:Geometry",
    "Indicators": "tables.encoding:Indicators",
    "LabeledKFold": "evaluation.labeled_k_fold:LabeledKFold",
    "LearnerInput": "tables.learner_input:LearnerInput",
    "LeastSquaresClassifier": "least_squares._least_squares:LeastSquaresClassifier",
    "Linear": "auto._kernel_members:Linear",
    "LinearDiscriminantClassifier": "gaussian._linear_discriminant:LinearDiscriminantClassifier",
    "Logistic": "auto._supervised_members:Logistic",
    "LogisticClassifier": "logistic._logistic:LogisticClassifier",
    "Mixture": "auto._mixing:Mixture",
    "NaiveBayesClassifier": "gaussian._naive_bayes:NaiveBayesClassifier",
    "NearestMeanClassifier": "gaussian._nearest_mean:NearestMeanClassifier",
    "Points": "_numerics.neighbours:Points",
    "PrunedTreeClassifier": "trees._pruned_tree:PrunedTreeClassifier",
    "PruningTable": "_numerics.tree.pruning:PruningTable",
    "QuadraticDiscriminantClassifier": "gaussian:QuadraticDiscriminantClassifier",
    "Reader": "auto._input:Reader",
    "Scales": "auto._scales:Scales",
    "Schema": "auto._input:Schema",
    "SelfLearning": "wrappers._self_learning:SelfLearning",
    "SelfTraining": "wrappers._self_training:SelfTraining",
    "SemiSupervised": "wrappers._adapter:SemiSupervised",
    "Shares": "auto._supervised_members:Shares",
    "Topics": "tables.text:Topics",
    "Tree": "_numerics.tree.rules:Tree",
    "Trees": "auto._supervised_members:Trees",
    "Weighted": "auto._relevance_members:Weighted",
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
