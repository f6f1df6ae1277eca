"""Mathematical facts about the Gaussian and least-squares learners and their kernels."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import fewlabel as fl
from fewlabel._numerics import scores, threads
from fewlabel._numerics.moments import Moments

LEARNERS = [
    fl.LeastSquaresClassifier,
    fl.NearestMeanClassifier,
    fl.LinearDiscriminantClassifier,
    fl.QuadraticDiscriminantClassifier,
    fl.NaiveBayesClassifier,
]
shapes = given(st.integers(0, 1000), st.integers(1, 11), st.integers(2, 5))


def sample(seed, d, k, n=300):
    generator = np.random.default_rng(seed)
    y = generator.permutation(n) % k
    return generator.normal(size=(n, d)) + generator.normal(size=(k, d))[y], y


@shapes
def test_moments_follow_moved_rows(seed, d, k):
    X, y = sample(seed, d, k, n=301)
    for products in "pooled", "by_class":
        moments = Moments(k, X[0], products)
        wrong = ((y[:200] + 1) % k).astype(np.int32)
        moments.move(X, np.arange(200), np.full(200, -1, np.int32), wrong)
        previous = np.r_[wrong, np.full(101, -1)].astype(np.int32)
        moments.move(X, np.arange(301), previous, y.astype(np.int32))
        means = np.array([X[y == c].mean(0) for c in range(k)])
        np.testing.assert_allclose(moments.shift + moments.centered_means(), means, atol=1e-12)
        within = X - means[y]
        np.testing.assert_allclose(moments.within_scatter(), within.T @ within, atol=1e-9)


@shapes
def test_the_threshold_is_applied_to_the_largest_probability(seed, d, k):
    values = np.random.default_rng(seed).normal(0, d, (200, k))
    probabilities = softmax(values, 1)
    for threshold in 0, 0.3, 0.5, 0.9, 0.9999999, 1:
        expected = np.where(probabilities.max(1) > threshold, values.argmax(1), -1)
        assert scores.best_classes(values, threshold).tolist() == expected.tolist()


@shapes
def test_naive_bayes_agrees_with_scikit_learn(seed, d, k):
    X, y = sample(seed, d, k)
    X *= 10.0 ** np.arange(d)
    ours, theirs = fl.NaiveBayesClassifier().fit(X, y), GaussianNB().fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    densities = norm.logpdf(X, theirs.theta_[y], np.sqrt(theirs.var_[y])).sum(1)
    np.testing.assert_allclose(ours.loss(X, y), -densities - np.log(theirs.class_prior_[y]))


@shapes
def test_least_squares_is_ridge_regression(seed, d, k):
    X, y = sample(seed, d, k)
    ours = fl.LeastSquaresClassifier(alpha=0.2).fit(X, y)
    theirs = RidgeClassifier(alpha=0.2 * len(X)).fit(X, y)
    np.testing.assert_allclose(2 * ours.coef_, np.atleast_2d(theirs.coef_), atol=1e-10)


def test_least_squares_probabilities_are_those_of_lda_for_two_equal_classes():
    X, y = sample(0, 3, 2, n=4000)
    np.testing.assert_allclose(
        fl.LeastSquaresClassifier().fit(X, y).predict_proba(X),
        fl.LinearDiscriminantClassifier().fit(X, y).predict_proba(X),
        atol=0.002,
    )


@pytest.mark.parametrize("learner", [LEARNERS[0], *LEARNERS[2:4]])
@pytest.mark.parametrize("n", [5, 300])
def test_a_columns_scale_does_not_matter(learner, n):
    X, y = sample(0, 6, 3, n=300)
    labeled = np.argsort(np.arange(300) >= n, kind="stable")[:n]
    scaled = X * [1e4, 1, 1e-6, 1, 1e9, 1]
    np.testing.assert_allclose(
        learner().fit(scaled[labeled], y[labeled]).predict_proba(scaled),
        learner().fit(X[labeled], y[labeled]).predict_proba(X),
        atol=1e-7,
    )


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_large_mean_loses_no_precision(learner):
    X, y = sample(0, 4, 3)
    np.testing.assert_allclose(
        learner().fit(X + 1e9, y).predict_proba(X + 1e9),
        learner().fit(X, y).predict_proba(X),
        atol=1e-5,
    )


def test_lda_uses_a_column_that_is_constant_within_each_class():
    X, y = sample(0, 2, 2)
    X = np.c_[np.random.default_rng(1).normal(size=300), y]
    assert fl.LinearDiscriminantClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_results_do_not_depend_on_threads_and_need_little_memory(learner, monkeypatch):
    X, y = sample(0, 24, 3, n=200_000)
    y[300:] = -1
    results = []
    for count in 1, 2:
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        model = fl.SelfTraining(learner(), max_iter=2).fit(X, y)
        results.append(model.predict_proba(X[:1000]))
    assert (results[0] == results[1]).all()
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_loss_skips_blanks_and_refuses_other_classes():
    model = fl.NearestMeanClassifier().fit([[0], [1]], ["a", "b"])
    assert np.isnan(model.loss([[0], [1]], ["a", None])).tolist() == [False, True]
    with pytest.raises(fl.InputError, match="y holds 'c'"):
        model.loss([[0]], ["c"])


def test_too_many_columns_are_refused():
    with pytest.raises(fl.InputError, match=r"50,000 columns.*LogisticClassifier"):
        fl.LinearDiscriminantClassifier().fit(np.eye(2, 50_000), [0, 1])


@pytest.mark.parametrize("priors", [[0.5], [0.2, 0.2], [0, 1], "equal"])
def test_bad_priors_are_refused(priors):
    with pytest.raises(fl.InputError, match="2 positive numbers"):
        fl.NaiveBayesClassifier(priors).fit([[0], [1]], [0, 1])
