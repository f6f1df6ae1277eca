"""Co-training, tri-training, Co-Forest, democratic co-learning, Setred, and choosing rows."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier

import fewlabel as fl
from fewlabel.wrappers._committee import bootstrap_bags
from fewlabel.wrappers._setred import _points
from fewlabel.wrappers._shares import in_turns, round_quotas

pytestmark = pytest.mark.filterwarnings("ignore::fewlabel.UnlabeledUnusedWarning")
KINDS = [fl.CoTraining, fl.TriTraining, fl.CoForest, fl.DemocraticCoLearning, fl.Setred]
TEXTS = ["good fine", "bad awful", "good great", "bad poor", "fine great", "awful poor"] * 3


def around(kind, learner, **options):
    return kind([learner] * 3 if kind is fl.DemocraticCoLearning else learner, **options)


def few_labels(n_labeled=12, seed=0, noise=1.5):
    X, y = fl.datasets.make_two_gaussians(400, n_features=8, noise=noise, random_state=seed)
    return X, fl.datasets.hide_labels(y, n_labeled=n_labeled, n_min=4, random_state=seed), y


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_reaches_every_learner(kind):
    X, few, _ = few_labels()
    learner = make_pipeline(ExtraTreesClassifier(2))
    first, again, other = (
        around(kind, learner, random_state=seed).fit(X[:80], few[:80]).predict_proba(X)
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("kind", KINDS)
def test_updating_equals_refitting(kind):
    X, few, _ = few_labels(30)
    learner = fl.LinearDiscriminantClassifier()
    quick, plain = (
        around(kind, one, random_state=0).fit(X, few) for one in (learner, make_pipeline(learner))
    )
    assert_allclose(quick.predict_proba(X), plain.predict_proba(X), atol=1e-6)
    unlabeled = pd.isna(few)
    assert_array_equal(quick.transduction_[~unlabeled], few[~unlabeled])
    if kind is not fl.Setred:
        assert_array_equal(quick.transduction_[unlabeled], quick.predict(X[unlabeled]))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not fl.CoForest])
def test_unlabelled_rows_help_on_two_gaussians(kind):
    gains = []
    for seed in range(12):
        X, few, y = few_labels(seed=seed)
        known, model = ~pd.isna(few), kind(random_state=0)
        gains.append(model.fit(X, few).score(X, y) - model.fit(X[known], y[known]).score(X, y))
    assert np.mean(gains) > 0.005


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_input(kind):
    X, few, y = few_labels(30, noise=1)
    X = sp.hstack([sp.csr_array(X), sp.csr_array((400, 60))]).tocsr()
    assert around(kind, fl.LogisticClassifier(), random_state=0).fit(X, few).score(X, y) > 0.9


@pytest.mark.parametrize("kind", [fl.TriTraining, fl.CoForest, fl.DemocraticCoLearning])
def test_votes_need_no_probabilities(kind):
    X, few, y = few_labels(40, noise=1)
    assert around(kind, RidgeClassifier(), random_state=0).fit(X, few).score(X, y) > 0.9


@pytest.mark.parametrize("kind", KINDS[1:])
def test_texts_reach_a_pipeline(kind):
    learner = make_pipeline(TfidfVectorizer(), MultinomialNB())
    model = around(kind, learner, random_state=0).fit(TEXTS, ["up", "down"] * 2 + [None] * 14)
    assert model.transduction_.tolist() == ["up", "down"] * 9


@pytest.mark.parametrize("kind", [fl.CoTraining, fl.TriTraining, fl.CoForest, fl.Setred])
def test_categories_and_gaps_reach_the_tree(kind, plants):
    model = fl.fit("Species", plants, kind(fl.PrunedTreeClassifier(), random_state=0))
    assert model.predict(plants[:50]).tolist().count("setosa") > 45


def test_one_view_teaches_the_other():
    # Only the left column tells apart the rows whose right column is 2 or 3.
    table = pd.DataFrame({"left": list("ab") * 30, "right": list("0123") * 15})
    table["y"] = ["x", "y"] + [None] * 58
    learner = fl.LogisticClassifier()
    model = fl.fit("y", table, fl.CoTraining(learner, views=[["left"], ["right"]]))
    assert [view.tolist() for view in model.estimator_.views_] == [[0], [1, 2, 3, 4]]
    right = model.estimator_.estimators_[1]
    new = pd.DataFrame(np.eye(4), columns=right.feature_names_in_)
    assert right.predict(new).tolist() == [0, 1, 0, 1]


def test_views_of_text_and_in_experiments(plants):
    table = pd.DataFrame({"title": TEXTS, "body": TEXTS[2:] + TEXTS[:2]})
    table["y"] = ["up", "down"] * 2 + [None] * 14
    method = fl.CoTraining(make_pipeline(TfidfVectorizer(), MultinomialNB()), ["title", "body"])
    assert fl.fit("y", table, method).predict(table).tolist() == ["up", "down"] * 9
    method = fl.CoTraining(views=[["Petal.Length"], ["Petal.Width"]])
    result = fl.cross_validate("Species ~ Petal.Length + Petal.Width", plants, {"Co": method}, k=3)
    assert result.failures.empty


@pytest.mark.parametrize(
    ("views", "message"),
    [([["a"]], "two or more"), ([["a"], ["c"]], "no such column"), ([[0], [2]], "from 0 to 1")],
)
def test_bad_views(views, message):
    with pytest.raises(fl.InputError, match=message):
        fl.CoTraining(views=views).fit(pd.DataFrame({"a": [0, 1], "b": [0, 1]}), [0, 1])


def test_a_forest_that_looks_perfect_on_few_labels_adopts_only_so_many():
    X, y = fl.datasets.make_two_gaussians(5000, n_features=4, noise=0.1, random_state=0)
    model = fl.CoForest(random_state=0).fit(X, np.where(np.arange(5000) < 18, y, np.nan))
    # The weight 100 at an error of a half, against the least error that 18 rows can show.
    assert 100 < model.n_adopted_.min() <= model.n_adopted_.max() < 100 * 0.5 * 20


def test_the_outvoted_learner_is_taught():
    X, few, _ = few_labels(40, noise=1)
    learners = [GaussianNB(), LogisticRegression(), DummyClassifier()]
    model = fl.DemocraticCoLearning(learners, max_iter=1).fit(X, few)
    assert model.n_adopted_[2] > 100 > 10 * model.n_adopted_[:2].max()


def test_setred_adopts_fewer_wrong_labels_than_without_its_test():
    wrong = np.zeros(2)
    for seed in range(5):
        X, few, y = few_labels(40, seed, noise=3)
        for place, significance in enumerate([0.1, 1]):
            model = fl.Setred(significance=significance, random_state=0).fit(X, few)
            wrong[place] += np.mean((model.transduction_ != y)[model.labeled_iter_ > 0])
    assert wrong[0] < 0.8 * wrong[1]


def test_setred_measures_any_table_in_few_columns():
    table = pd.DataFrame({"name": [f"n{row}" for row in range(500)], "kind": ["a", None] * 250})
    table["size"] = pd.array([None, *range(499)], "Int64")
    points = _points(table, fl.PrunedTreeClassifier())
    assert points.shape == (500, 1 + 32 + 2)
    assert np.corrcoef(points[1:, 0], range(499))[0, 1] == pytest.approx(1)


def test_the_user_is_told_if_nothing_was_taught():
    X, few, _ = few_labels()
    for method in fl.CoForest(threshold=1), fl.Setred(significance=0):
        with pytest.warns(fl.UnlabeledUnusedWarning):
            method.fit(X, few)


def test_the_best_k_agree_with_scikit_learns():
    X, few, _ = few_labels()
    few = np.where(pd.isna(few), -1, few).astype(int)
    ours = fl.SelfTraining(LogisticRegression(), k_best=7).fit(X, few)
    theirs = SelfTrainingClassifier(LogisticRegression(), criterion="k_best", k_best=7).fit(X, few)
    assert_array_equal(ours.labeled_iter_, theirs.labeled_iter_)


@pytest.mark.parametrize("k_best", [None, 10])
def test_balancing_stops_a_collapse(k_best):
    X = np.append([0, 0.5, 9.5, 10], np.append(np.linspace(0, 1, 180), np.linspace(8, 9, 20)))
    y = [0, 0, 1, 1] + [None] * 200
    free, held = (
        fl.SelfTraining(k_best=k_best, balanced=balanced).fit(X[:, None], y).history_.sum(0)
        for balanced in (False, True)
    )
    assert free[0] > 3 * free[1]
    assert held[1] == 20
    assert abs(held[0] - held[1]) <= 1


@given(st.lists(st.integers(1, 9), min_size=2, max_size=4), st.integers(0, 99))
def test_turns_and_quotas_keep_the_shares(counts, seed):
    counts, random = np.array(counts), np.random.default_rng(seed)
    codes = random.integers(len(counts), size=60)
    total, shares = counts.copy(), counts / counts.sum()
    for code in codes[in_turns(codes, counts, counts)]:
        total[code] += 1
        assert np.abs(total - total.sum() * shares).max() < 1.5
    quotas = sum(round_quotas(counts, 3, number) for number in range(1, 11))
    assert np.abs(quotas - 30 * shares).max() <= 0.5 + 1e-9


def test_every_bag_has_every_class():
    codes = np.array([0] * 30 + [1, -1, 2])
    bags = bootstrap_bags(codes, 200, np.random.default_rng(0))
    assert bags[:, 30:].all()
    assert bags[:, :30].mean() == pytest.approx(1 - np.exp(-1), abs=0.03)
