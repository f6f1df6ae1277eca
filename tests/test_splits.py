"""Properties of the splits, as classifiers and measures see them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, cross_val_score

import fewlabel as fl

B = np.r_[np.arange(10), np.arange(50, 60)][:, None] / 10
B_LABELS = ["a", "a", *[None] * 8, "b", "b", *[None] * 8]


def splits_of(y, **design):
    """Give each split's labelled, unlabelled and test rows."""
    seen = []

    def record(model, split):
        parts = split.X_labeled, split.X_unlabeled, split.X_test
        seen.append([part[:, 0].astype(int) for part in parts])

    X = np.arange(len(y), dtype=float)[:, None]
    result = fl.cross_validate(X, y, {"f": lambda *_: "model"}, measures=[record], **design)
    assert result.failures.empty
    return seen


@st.composite
def problems(draw):
    k, n_min = draw(st.integers(2, 5)), draw(st.integers(0, 2))
    sizes = draw(st.lists(st.integers(max(k * n_min, 2) + 2, 30), min_size=2, max_size=6))
    y = np.r_[np.repeat(range(len(sizes)), sizes), [np.nan] * draw(st.integers(0, 5))]
    n_labeled = draw(st.integers(max(n_min * len(sizes), 1), max(sum(sizes) // k, 2)))
    design = {
        "k": k,
        "n_min": n_min,
        "n_labeled": n_labeled,
        "random_state": draw(st.integers(0, 99)),
    }
    return np.random.default_rng(0).permutation(y), design


def assert_sound(y, parts, design):
    labeled, unlabeled, _ = parts
    assert sorted(np.concatenate(parts)) == list(range(len(y)))
    assert len(labeled) == design["n_labeled"]
    assert set(np.flatnonzero(np.isnan(y))) <= set(unlabeled)
    assert all((y[labeled] == c).sum() >= design["n_min"] for c in np.unique(y[~np.isnan(y)]))


def feasible(problem):
    y, design = problem
    return design["n_labeled"] >= 2 and design["k"] * design["n_labeled"] <= np.isfinite(y).sum()


@given(problems().filter(feasible))
def test_every_row_is_tested_once_a_repeat(problem):
    y, design = problem
    splits = splits_of(y, repeats=2, **design)
    for repeat in splits[: design["k"]], splits[design["k"] :]:
        tested = np.concatenate([test for _, _, test in repeat])
        assert sorted(tested) == np.flatnonzero(~np.isnan(y)).tolist()
        for parts in repeat:
            assert_sound(y, parts, design)


@given(problems().filter(feasible), st.sampled_from([0, 0.25, 0.5]))
def test_labeled_sets_are_disjoint(problem, share):
    y, design = problem
    splits = splits_of(y, leaveout="labeled", prop_unlabeled=share, **design)
    labeled = np.concatenate([parts[0] for parts in splits])
    assert len(set(labeled)) == design["k"] * design["n_labeled"]
    for parts in splits:
        assert_sound(y, parts, design)
        rest = np.isfinite(y).sum() - design["n_labeled"]
        assert len(parts[2]) == rest - math.ceil(share * rest)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 10),
        ({"n_min": 4}, 12),
        ({"n_labeled": "enough"}, 20),
        ({"n_labeled": "d"}, 5),
        ({"n_labeled": "2d"}, 8),
        ({"n_labeled": "all"}, 135),
    ],
)
def test_n_labeled(iris, options, expected):
    result = fl.cross_validate(*iris, {"LS": fl.LeastSquaresClassifier()}, **options)
    assert set(result.splits["n_labeled"]) == {expected}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "k=1 is not allowed"),
        ({"k": 151}, "Use k=150 or less"),
        ({"n_labeled": 136}, "Use n_labeled=135 or less"),
        ({"n_labeled": 2}, "Use n_labeled=3 or more"),
        ({"n_labeled": "most"}, "'enough'"),
        ({"n_min": 46}, "Class 0 has 50 labelled rows"),
        ({"leaveout": "labelled"}, "Did you mean 'labeled'"),
        ({"leaveout": "labeled", "n_labeled": 16}, "need 160 labelled rows"),
        ({"leaveout": "labeled", "n_labeled": "all"}, "as a count"),
        ({"leaveout": "labeled", "prop_unlabeled": 1}, "leaves none to test"),
    ],
)
def test_impossible_designs(iris, options, message):
    with pytest.raises(fl.InputError, match=message):
        fl.cross_validate(*iris, {"LS": fl.LeastSquaresClassifier()}, **options)


def test_real_blanks_always_train():
    measures = ["error", "loss_train"]
    result = fl.cross_validate(B, B_LABELS, {"Self": fl.SelfTraining()}, k=2, measures=measures)
    assert result.splits[["n_labeled", "n_unlabeled", "n_test"]].values.tolist() == [[2, 16, 2]] * 2
    error, loss, _ = result.summary()["mean"]
    assert error == 0
    assert np.isnan(loss)


@pytest.mark.parametrize("blank", [None, -1])
@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_labeled_k_fold_scores_and_tunes(blank, scoring):
    y = np.array([{"a": 0, "b": 1}.get(label, blank) for label in B_LABELS], float)
    folds = fl.LabeledKFold(2)
    assert cross_val_score(fl.SelfTraining(), B, y, cv=folds, scoring=scoring).tolist() == [1, 1]
    search = GridSearchCV(fl.SelfTraining(), {"threshold": [0.7, 0.9]}, cv=folds, scoring=scoring)
    assert search.fit(B, y).cv_results_["mean_test_score"].tolist() == [1, 1]


def test_labeled_k_fold_needs_a_label_for_each_fold():
    with pytest.raises(fl.InputError, match="n_splits=5 is more than the 4 labelled rows"):
        next(fl.LabeledKFold().split(B, B_LABELS))
