"""Self-training against scikit-learn's. Each side fits, and gives every row a label.

python benchmarks/self_training.py
"""

import numpy as np
from harness import HEADER, race
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.semi_supervised import SelfTrainingClassifier

import fewlabel as fl


def blobs(n_rows, n_columns, n_classes, distance, n_labels=1_000):
    """Normal classes whose means are about `distance` deviations apart, with -1 for most labels."""
    generator = np.random.default_rng(n_columns)
    y = generator.integers(n_classes, size=n_rows)
    means = generator.normal(0, distance / np.sqrt(2 * n_columns), (n_classes, n_columns))
    X = generator.standard_normal((n_rows, n_columns))
    X += means[y]
    y[generator.permutation(n_rows)[n_labels:]] = -1
    return X, y


def peer_labels(learner, X, y):
    model = SelfTrainingClassifier(learner, threshold=0.9).fit(X, y)
    labels = model.transduction_
    if (left := labels < 0).any():
        labels[left] = model.predict(X[left])
    return labels


def run(name, ours, theirs, X, y, goal):
    race(
        f"{name}, {X.shape[0]:,} x {X.shape[1]}, {y.max() + 1} classes",
        lambda: fl.SelfTraining(ours).fit(X, y).transduction_,
        lambda: peer_labels(theirs, X, y),
        lambda a, b: f"{np.mean(a == b):.4%} of labels equal",
        goal,
        repeats=2,
    )


if __name__ == "__main__":
    print(HEADER)
    for n_columns, n_classes, distance in [(20, 3, 4), (50, 5, 4)]:
        X, y = blobs(1_000_000, n_columns, n_classes, distance)
        # "lsqr" is scikit-learn's fastest solver here.
        lda = fl.LinearDiscriminantClassifier(), LinearDiscriminantAnalysis(solver="lsqr")
        run("LDA", *lda, X, y, 20)
        run("naive Bayes", fl.NaiveBayesClassifier(), GaussianNB(), X, y, 20)
    forest = RandomForestClassifier(30, random_state=0)
    run("the user's forest", forest, forest, *blobs(10_000, 20, 3, 4, 300), 1)
