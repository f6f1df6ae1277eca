"""Least squares and self-learning with four measures, against a plain scikit-learn loop.

The loop is handed our splits ready-made, and its time leaves out making them.

python benchmarks/cross_validation.py
"""

import numpy as np
from harness import HEADER, race
from r_data import r_table
from sklearn.datasets import load_iris
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import accuracy_score

import fewlabel as fl

MEASURES = ["accuracy", "loss_test", "loss_labeled", "loss_train"]


def ridge():
    return RidgeClassifier(alpha=1e-10)


def self_learning(X, y, X_unlabeled):
    guesses = ridge().fit(X, y).predict(X_unlabeled)
    X_train = np.vstack([X, X_unlabeled])
    for _ in range(100):
        model = ridge().fit(X_train, np.concatenate([y, guesses]))
        previous, guesses = guesses, model.predict(X_unlabeled)
        if (previous == guesses).all():
            break
    return model


def loss(model, X, y):
    outputs = (model.decision_function(X) + 1) / 2  # its targets are -1 and 1
    return np.square(outputs - np.eye(outputs.shape[1])[y]).sum(1).mean()


def plain_loop(splits):
    values = []
    for s in splits:
        train = np.vstack([s.X_labeled, s.X_unlabeled]), np.r_[s.y_labeled, s.y_unlabeled]
        labeled = s.X_labeled, s.y_labeled
        for model in ridge().fit(*labeled), self_learning(*labeled, s.X_unlabeled):
            values.append(accuracy_score(s.y_test, model.predict(s.X_test)))
            values += [loss(model, *part) for part in ((s.X_test, s.y_test), labeled, train)]
    return np.array(values)


def run(name, X, y, goal, **design):
    design |= {"k": 10, "random_state": 0, "time": False}
    learner = fl.LeastSquaresClassifier()
    classifiers = {"LS": learner, "Self": fl.SelfLearning(learner)}
    splits = []
    fl.cross_validate(X, y, {"LS": learner}, measures={"": lambda _, s: splits.append(s)}, **design)
    race(
        name,
        lambda: fl.cross_validate(X, y, classifiers, measures=MEASURES, **design).results["value"],
        lambda: plain_loop(splits),
        lambda a, b: f"{np.isclose(a, b, rtol=1e-6).mean():.1%} of values equal",
        goal,
    )


if __name__ == "__main__":
    print(HEADER)
    run("iris, 10 folds x 20, 10 labels", *load_iris(return_X_y=True), 30, repeats=20)
    table = r_table("Satellite")
    X, y = np.ascontiguousarray(table.iloc[:, :-1], float), table.iloc[:, -1].factorize()[0]
    run("satellite, 10 folds x 2, 100 labels", X, y, 20, repeats=2, n_labeled=100)
