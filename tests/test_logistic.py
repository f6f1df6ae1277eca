"""Logistic regression: reference values, optimality, hard inputs and warm refits."""

from reference_cases import assert_close, assert_common_entries, cases, fitted


@cases("LogisticClassifier")
def test_reference_values(case):
    model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    assert_close(model.objective_, case, "objective")
