"""The Gaussian and least-squares learners and the wrappers reproduce R's values."""

import numpy as np
from reference_cases import assert_close, assert_common_entries, build, cases, data, fitted


@cases(
    "LeastSquaresClassifier",
    "NearestMeanClassifier",
    "LinearDiscriminantClassifier",
    "QuadraticDiscriminantClassifier",
)
def test_learner(case):
    assert_common_entries(*fitted(case), case)


@cases("SelfLearning")
def test_self_learning(case):
    model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    filled = model.transduction_[parts.hidden]
    assert filled.tolist() == case["expected"]["unlabeled_predictions"]
    assert_close(np.mean(filled != parts.y_unlabeled), case, "unlabeled_error")
    assert model.n_iter_ == case["expected"]["n_iter"]


@cases("SelfTraining")
def test_self_training(case):
    expected = case["expected"]
    if case["check"] == "agreement":
        parts = data(case["data"])
        model = build("SelfTraining", {**case["params"], "random_state": 0}).fit(parts.X, parts.y)
        error = 1 - model.score(parts.X_test, parts.y_test)
        assert error <= expected["test_error"] + case["tolerance"]
        return
    model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    assert model.history_.sum(1).tolist() == expected["added_per_iteration"]
    assert model.n_iter_ == expected["n_iter"]
    rounds = model.labeled_iter_[parts.hidden]
    assert rounds.tolist() == expected["unlabeled_iteration"]
    adopted = np.where(rounds > 0, model.transduction_[parts.hidden], None)
    assert adopted.tolist() == expected["unlabeled_labels"]
