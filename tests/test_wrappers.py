"""Self-training and self-learning."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import LinearSVC

import fewlabel as fl
from fewlabel import catalog

A = np.array([[0], [0.1], [0.2], [5], [5.1], [5.2]])
A_LABELS = ["a", None, None, "b", None, None]


@pytest.fixture
def sparse_iris(iris):
    X, y = iris
    return X, np.where(np.arange(150) % 6 == 0, y, -1)


@pytest.mark.parametrize("wrapper", [fl.SelfTraining, fl.SelfLearning])
@pytest.mark.parametrize("name", sorted(set(catalog.LEARNERS) - {"tree", "random-tree"}))
@pytest.mark.filterwarnings("ignore::fewlabel.UnlabeledUnusedWarning")
def test_updating_equals_refitting(wrapper, name, sparse_iris):
    quick = wrapper(catalog.make(name)).fit(*sparse_iris)
    plain = wrapper(make_pipeline(catalog.make(name))).fit(*sparse_iris)
    assert quick.transduction_.tolist() == plain.transduction_.tolist()
    X = sparse_iris[0]
    np.testing.assert_allclose(quick.predict_proba(X), plain.predict_proba(X), atol=1e-4)


def test_it_agrees_with_scikit_learns(sparse_iris):
    ours = fl.SelfTraining(GaussianNB()).fit(*sparse_iris)
    theirs = SelfTrainingClassifier(GaussianNB(), threshold=0.9).fit(*sparse_iris)
    assert ours.labeled_iter_.tolist() == theirs.labeled_iter_.tolist()
    assert type(ours.estimator_) is GaussianNB
    np.testing.assert_allclose(ours.estimator_.theta_, theirs.estimator_.theta_)


@pytest.mark.parametrize(
    ("options", "reason", "n_iter"),
    [
        ({"max_iter": 1}, "max_iter", 1),
        ({"max_iter": 0}, "max_iter", 0),
        ({"max_labeled_fraction": 0.3}, "max_labeled_fraction", 1),
        ({"threshold": 0}, "all_labeled", 1),
    ],
)
def test_the_model_has_every_label_assigned(sparse_iris, options, reason, n_iter):
    X, y = sparse_iris
    model = fl.SelfTraining(**options).fit(X, y)
    assert (model.termination_condition_, model.n_iter_) == (reason, n_iter)
    used = model.labeled_iter_ >= 0
    assert model.history_.sum() == used.sum() - (y >= 0).sum()
    again = fl.LinearDiscriminantClassifier().fit(X[used], model.transduction_[used])
    np.testing.assert_allclose(model.estimator_.means_, again.means_)


def test_the_threshold_is_strict_and_the_user_is_told_of_no_use():
    with pytest.warns(fl.UnlabeledUnusedWarning, match="No unlabelled row was used"):
        model = fl.SelfTraining(DummyClassifier(), threshold=0.5).fit(A, A_LABELS)
    assert model.labeled_iter_.tolist() == [0, -1, -1, 0, -1, -1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrapper", [fl.SelfTraining, fl.SelfLearning])
def test_no_unlabeled_rows_is_fine(wrapper, iris):
    model = wrapper().fit(*iris)
    assert model.termination_condition_ == "all_labeled"
    assert (model.transduction_ == iris[1]).all()


def test_verbose_reports_each_round(capsys):
    fl.SelfTraining(verbose=True).fit(A, A_LABELS)
    assert capsys.readouterr().err == "Round 1: added 4 rows (a: 2, b: 2); 6 of 6 are labelled.\n"


@pytest.mark.parametrize("container", [list, pd.Series, np.array])
def test_the_learner_gets_texts(container):
    texts = container(["good great", "bad awful", "great fun", "awful mess"])
    learner = make_pipeline(TfidfVectorizer(), MultinomialNB())
    model = fl.SelfTraining(learner, threshold=0.5).fit(texts, ["+", "-", None, None])
    assert model.transduction_.tolist() == ["+", "-", "+", "-"]


def test_the_learner_gets_sparse_rows_and_the_users_labels():
    learner = LogisticRegression(class_weight={"a": 1, "b": 2}, C=100)
    model = fl.SelfTraining(learner).fit(scipy.sparse.coo_array(A), A_LABELS)
    assert model.transduction_.tolist() == list("aaabbb")


def test_the_seed_reaches_the_learner(sparse_iris):
    learner = make_pipeline(RandomForestClassifier(5))
    first, second, other = (
        fl.SelfTraining(learner, max_iter=2, random_state=seed).fit(*sparse_iris).labeled_iter_
        for seed in (1, 1, 2)
    )
    assert (first == second).all()
    assert (first != other).any()
    assert learner[0].random_state is None


@pytest.mark.parametrize("wrap", [tuple, lambda pair: pd.DataFrame(dict(enumerate(pair)))])
def test_predict_fn_replaces_probabilities(wrap):
    def by_margin(model, X):
        return wrap([model.predict(X), expit(9 * np.abs(model.decision_function(X)))])

    model = fl.SelfTraining(LinearSVC(), predict_fn=by_margin).fit(A, A_LABELS)
    assert model.history_.tolist() == [[2, 2]]
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "returned a NoneType"),
        (np.ones(4), r"ndarray of shape \(4,\)"),
        ((["a"], [1.0]), r"labels of shape \(1,\) for 4 rows"),
        ((["a"] * 4, np.ones((4, 2))), "confidences of shape"),
        ((["z"] * 4, np.ones(4)), "returned 'z' as labels"),
        (([0] * 4, np.ones(4)), "returned 0 as labels"),
        (([None] * 4, np.ones(4)), "returned None as labels"),
        ((np.ones(4), ["a"] * 4), "not numbers"),
        ((["a"] * 4, [np.nan] * 4), "confidence nan"),
        ((["a"] * 4, [95] * 4), "confidence 95"),
    ],
)
def test_what_predict_fn_returns_is_checked(result, message):
    with pytest.raises(fl.InputError, match=message):
        fl.SelfTraining(predict_fn=lambda model, X: result).fit(A, A_LABELS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 90}, "threshold=90"),
        ({"max_iter": 1.5}, "max_iter=1.5"),
        ({"estimator": LinearSVC()}, "no predict_proba"),
        ({"estimator": GaussianNB}, r"GaussianNB\(\)"),
        ({"estimator": LinearRegression()}, "not a classifier"),
        ({"estimator": fl.LeastSquaresClassifier(alpha=-1)}, "alpha=-1"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(fl.InputError, match=message):
        fl.SelfTraining(**options).fit(A, A_LABELS)


def test_self_learning_says_when_it_has_not_settled(sparse_iris):
    with pytest.warns(ConvergenceWarning, match="still changing"):
        model = fl.SelfLearning(fl.LeastSquaresClassifier(), max_iter=1).fit(*sparse_iris)
    X, y = sparse_iris
    assert (model.transduction_[y < 0] == model.predict(X[y < 0])).all()
