"""RSSL's semi-supervised methods reproduce R's values, or do at least as well."""

import numpy as np
import pytest
from reference_cases import assert_close, assert_common_entries, build, cases, data, fitted

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def assert_transduction(model, parts, case):
    assert model.transduction_[parts.hidden].tolist() == case["expected"]["unlabeled_predictions"]


def assert_agreement(model, parts, case):
    error = 1 - model.score(parts.X_test, parts.y_test)
    assert error <= case["expected"]["test_error"] + case["tolerance"]
    if "objective" in case["expected"]:
        assert model.objective_ <= case["expected"]["objective"] * (1 + 1e-4)


@cases("KernelLeastSquaresClassifier")
def test_kernel_least_squares(case):
    assert_common_entries(*fitted(case), case)


@cases(
    "EMLeastSquares",
    "USMLeastSquares",
    "ICLeastSquares",
    "KernelICLeastSquares",
    "EMNearestMean",
    "MCNearestMean",
    "LaplacianLeastSquares",
    "LaplacianSVM",
)
def test_exact(case):
    model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    assert_transduction(model, parts, case)
    if "n_iter" in case["expected"] and case["params"].get("labels") != "soft":
        assert model.n_iter_ == case["expected"]["n_iter"]


@cases("EMLinearDiscriminant")
def test_em_linear_discriminant(case):
    if case["params"]["tol"]:
        model, parts = fitted(case)
    else:
        with pytest.warns(match="stopped before it converged"):
            model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    assert_transduction(model, parts, case)


@cases("MCLinearDiscriminant")
def test_moment_constrained_discriminant(case):
    model, parts = fitted(case)
    assert_close(model.means_, case, "means")
    assert_close(model.priors_, case, "priors")
    if case["params"]["method"] == "invariant":
        assert_common_entries(model, parts, case)
        assert_transduction(model, parts, case)


@cases("ICLinearDiscriminant", "EntropyRegularizedLogistic", "LinearTSVM", "TSVM")
def test_local_optimum(case):
    model, parts = fitted(case)
    if case["check"] == "exact":
        assert_common_entries(model, parts, case)
        return
    assert_agreement(model, parts, case)
    if case["reproduced_to"] < 0.01:  # the path is the same as R's
        key = "test_decision" if "test_decision" in case["expected"] else "test_proba"
        scores = model.decision_function if key == "test_decision" else model.predict_proba
        assert_close(scores(parts.X_test), case | {"tolerance": 3e-3}, key)
    if "n_iter" in case["expected"]:
        assert model.n_iter_ == case["expected"]["n_iter"]


@cases("MCPLDA")
def test_mcplda_reaches_the_saddle_point(case):
    model, parts = fitted(case)
    expected, saddle = case["expected"], case["saddle_point"]
    assert 1 - model.score(parts.X_test, parts.y_test) <= expected["test_error"] + case["tolerance"]
    assert model.objective_ >= expected["objective"]
    assert model.objective_ == pytest.approx(saddle["objective"], abs=1e-6)
    np.testing.assert_allclose(model.means_, saddle["means"], atol=1e-3)
    np.testing.assert_allclose(model.predict_proba(parts.X_test), saddle["test_proba"], atol=1e-3)


@cases("HarmonicFunction")
def test_harmonic_function(case):
    model, parts = fitted(case)
    assert_transduction(model, parts, case)
    if not case["params"]["class_mass_normalization"]:
        assert_close(model.label_distributions_[parts.hidden], case, "unlabeled_harmonic")
        assert_close(model.predict_proba(parts.X_unlabeled), case, "unlabeled_harmonic")


@pytest.mark.parametrize("seed", range(3))
@cases("S4VM", "WellSVM")
def test_random_searches(case, seed):
    parts = data(case["data"])
    model = build(case["name"], case["params"] | {"random_state": seed}).fit(parts.X, parts.y)
    error = np.mean(model.transduction_[parts.hidden] != parts.y_unlabeled)
    assert error <= case["expected"]["unlabeled_error"] + case["tolerance"]
    if "test_error" in case["expected"]:
        assert_agreement(model, parts, case)
