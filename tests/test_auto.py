"""The automatic classifier: what it learns, what it takes, and what must not change it."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import check_estimator

from fewlabel import AutoClassifier, InputError
from fewlabel._numerics import threads
from fewlabel.auto import _ensemble
from fewlabel.auto._input import Block
from fewlabel.auto._members import Lesson
from fewlabel.auto._plan import plan
from fewlabel.auto._views import learn_views
from fewlabel.tables.encoding import TEXT_COLUMNS

A = np.array([[0], [0.1], [0.2], [5], [5.1], [5.2]])
A_LABELS = ["a", None, None, "b", None, None]


def hidden(truth, n_labels):
    return np.where(np.arange(len(truth)) < n_labels, truth, np.nan)


def blobs(n_rows=150, n_classes=3, width=4):
    random = np.random.default_rng(0)
    truth = np.arange(n_rows) % n_classes
    centers = random.normal(size=(n_classes, width)) * 6
    return centers[truth] + random.normal(size=(n_rows, width)), truth


def mixed_table(n_rows=200):
    random = np.random.default_rng(0)
    truth = np.arange(n_rows) % 2
    words = np.array([["good", "fine", "tasty", "fresh"], ["bad", "stale", "awful", "sour"]])
    table = pd.DataFrame(
        {
            "size": np.where(random.random(n_rows) < 0.1, np.nan, random.normal(size=n_rows)),
            "count": random.integers(3, size=n_rows),
            "colour": pd.Categorical(random.choice(["red", "green", "blue"], n_rows)),
            "shop": random.choice(np.array(["north", "south", None]), n_rows),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(900, size=n_rows), "D"),
            "review": [f"it was {' and '.join(random.choice(words[c], 3))}" for c in truth],
        }
    )
    return table, truth


def sparse_counts(n_rows=200, width=600):
    random = np.random.default_rng(0)
    truth = np.arange(n_rows) % 2
    rates = np.full((2, width), 0.01)
    rates[0, :30] = rates[1, 30:60] = 0.25
    return sp.csr_matrix(random.poisson(rates[truth])), truth


def grid():
    """Rows with many ties and duplicates."""
    X = np.random.default_rng(0).integers(3, size=(200, 6)).astype(float)
    return X, (X[:, 0] > 0).astype(int)


@pytest.fixture(scope="module", params=[blobs, mixed_table, sparse_counts, grid])
def case(request):
    X, truth = request.param()
    return X, truth, AutoClassifier().fit(X[:140], hidden(truth[:140], 30))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    results = check_estimator(AutoClassifier(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_each_kind_of_input_is_learnt(case):
    X, truth, model = case
    assert model.score(X[140:], truth[140:]) >= 0.95
    assert_array_equal(model.label_distributions_, model.predict_proba(X[:140]))
    assert_array_equal(model.transduction_[30:], model.predict(X[30:140]))
    assert model.left_out_proba_.shape == (30, len(model.classes_))
    weights = list(model.weights_.values())
    assert weights == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1)


def test_a_prediction_does_not_depend_on_the_other_rows(case):
    X, _, model = case
    alone = [model.predict_proba(X[row : row + 1])[0] for row in range(130, 150)]
    assert_allclose(model.predict_proba(X)[130:150], alone, atol=1e-6)


def test_the_fitted_state_is_plain_data(case):
    def leaves(value):
        if dataclasses.is_dataclass(value):
            value = vars(value)
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list | tuple):
            return [leaf for item in value for leaf in leaves(item)]
        return [value]

    plain = np.ndarray | np.generic | str | int | float | None
    assert [leaf for leaf in leaves(vars(case[2])) if not isinstance(leaf, plain)] == []


def test_no_left_out_score_reads_its_own_label():
    random = np.random.default_rng(0)
    sparse = sp.csr_array(sparse_counts(80)[0], dtype=float)
    views = learn_views(Block(random.normal(size=(80, 5)), np.empty((80, 0)), sparse), random)
    codes = (np.arange(24) % 3).astype(np.int32)
    changed = codes.copy()
    changed[7] = 0
    for job in plan(views.geometry, 3, 0):
        before, after = (
            job.fit(views[job.view], Lesson(np.arange(24), given, 0)) for given in (codes, changed)
        )
        for one, other in zip(before, after, strict=True):
            assert_allclose(one.left_out[7], other.left_out[7], atol=1e-9, err_msg=str(one.priors))
            assert not np.allclose(one.left_out, other.left_out)


def test_kernel_members_score_unseen_rows_as_they_score_left_out_ones():
    X, truth = blobs(90)
    views = learn_views(Block(X, np.empty((90, 0)), None), np.random.default_rng(0))
    codes = truth.astype(np.int32)
    for job in plan(views.geometry, 3, 0):
        if job.view in ("tree columns", "all columns", "robust columns"):
            continue
        whole, less = (
            job.fit(views[job.view], Lesson(np.arange(n), codes[:n], 0)) for n in (40, 39)
        )
        for one, other in zip(whole, less, strict=True):
            # Not exactly, since ridges are in units of the labelled rows' mean diagonal.
            assert_allclose(one.left_out[39], other.scorer.scores(views[job.view])[39], atol=0.02)


def test_random_labels_look_no_better_than_chance():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=200)
    model = AutoClassifier().fit(random.normal(size=(200, 150)), hidden(truth, 100))
    assert np.mean(model.left_out_proba_.argmax(1) == truth[:100]) < 0.68
    assert model.label_distributions_[100:].max(1).mean() < 0.68


def test_unlabelled_rows_carry_labels_along_a_curve():
    X, truth = make_moons(500, noise=0.05, random_state=0)
    model = AutoClassifier().fit(X, hidden(truth, 16))
    alone = AutoClassifier().fit(X[:16], truth[:16])
    assert alone.score(X, truth) < 0.97 < model.score(X, truth)


def test_one_useful_column_is_found_among_many():
    X = np.random.default_rng(0).normal(size=(400, 80))
    truth = (X[:, 5] > 0).astype(int)
    assert AutoClassifier().fit(X, hidden(truth, 50)).score(X, truth) > 0.92


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    X, truth = blobs(2500)
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(AutoClassifier().fit(X, hidden(truth, 30)).label_distributions_)
    assert_array_equal(*results)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e3, 0), (1e-200, 0), (1e90, 0), (1, 1e9)])
def test_six_rows_in_any_units(unit, origin):
    model = AutoClassifier().fit(A * unit + origin, A_LABELS)
    assert model.transduction_.tolist() == list("aaabbb")
    assert np.isnan(model.left_out_proba_).all()
    far = model.predict_proba([[-1e100], [500 * unit + origin], [np.nan]])
    assert_allclose(far.sum(1), 1)
    assert far[:2].argmax(1).tolist() == [0, 1]


def test_given_labels_stay():
    model = AutoClassifier().fit([[0], [0.1], [0.2], [0.3]], ["a", "b", "a", None])
    assert model.transduction_[:3].tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("X", [np.ones((8, 2)), np.full((8, 1), np.nan), sp.csr_array((8, 300))])
def test_rows_that_are_all_alike_get_the_commonest_class(X):
    model = AutoClassifier().fit(X, [1, 1, 1, 1, 1, 0, None, None])
    assert model.predict(X).tolist() == [1] * 8


def test_constant_and_duplicate_columns_duplicate_rows_and_an_outlier():
    X, truth = blobs()
    X = np.tile(np.column_stack([X, X[:, 0], np.ones(150)]), (3, 1))
    X[200], truth = 1e30, np.tile(truth, 3)
    assert AutoClassifier().fit(X, hidden(truth, 9)).score(X, truth) > 0.99


def test_a_hundred_classes_with_one_label_each():
    X, truth = blobs(500, 100, 12)
    assert AutoClassifier().fit(X, hidden(truth, 100)).score(X, truth) > 0.98


def test_beyond_the_limits_on_rows_and_labels(monkeypatch):
    monkeypatch.setattr(_ensemble, "_MAX_KERNEL_LABELS", 40)
    monkeypatch.setattr(_ensemble, "_core_size", lambda *_: 100)
    X, truth = blobs(600)
    X[:2], truth[:2] = 30, 3
    model = AutoClassifier().fit(X, hidden(truth, 300))
    scored = ~np.isnan(model.left_out_proba_[:, 0])
    assert 40 <= scored.sum() < 50
    assert np.mean(model.left_out_proba_[scored].argmax(1) == truth[:300][scored]) > 0.9
    assert_array_equal(model.predict(X), truth)


def test_a_very_wide_sparse_matrix_is_not_made_dense():
    X, truth = sparse_counts()
    X = sp.csr_array((X.data, X.indices * 1_000_000, X.indptr), shape=(200, 600_000_000))
    assert AutoClassifier().fit(X, hidden(truth, 20)).score(X, truth) > 0.95


def test_columns_are_matched_by_name_and_levels_by_value():
    table, truth = mixed_table()
    model = AutoClassifier().fit(table, hidden(truth, 30))
    other = table[table.columns[::-1]].assign(
        colour=table["colour"].cat.reorder_categories(["red", "blue", "green"]),
        count=table["count"].astype(str),
    )
    assert_array_equal(model.predict_proba(other), model.label_distributions_)
    assert_allclose(model.predict_proba(table.assign(colour="pink", review=None)).sum(1), 1)
    with pytest.raises(InputError, match="'size' is not in the table"):
        model.predict(table.drop(columns="size"))
    with pytest.raises(InputError, match="Give a table"):
        model.predict(np.zeros((2, 6)))


def test_a_column_marked_as_text_is_read_as_words():
    table = pd.DataFrame(
        {"note": ["red apple", "red cherry", "blue sky", "blue sea"] * 3, "none": None}
    )
    table.attrs[TEXT_COLUMNS] = ["note"]
    model = AutoClassifier().fit(table, hidden(np.array([0, 0, 1, 1] * 3), 8))
    assert model.predict(pd.DataFrame({"note": ["red rose", "blue jay"]})).tolist() == [0, 1]


def test_an_infinite_value_is_named():
    with pytest.raises(InputError, match="inf in column 'x', row 2"):
        AutoClassifier().fit(pd.DataFrame({"x": [np.nan, 1, np.inf]}), [0, 1, 1])
