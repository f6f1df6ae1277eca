"""Learning curves, the loss measures, the data generators and the plots of boundaries."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import fewlabel as fl

LDA = {"LDA": fl.LinearDiscriminantClassifier()}
NUMBERED = np.arange(60.0)[:, None], np.arange(60) % 3
GENERATORS = [name for name in fl.datasets.__all__ if name.startswith("make_")]


def splits_of(**options):
    """Give the row numbers in each split's labelled, unlabelled and test parts."""
    seen = []

    def note(model, split):
        parts = split.X_labeled, split.X_unlabeled, split.X_test
        seen.append([part.ravel().tolist() for part in parts])
        return 0

    result = fl.learning_curve(*NUMBERED, LDA, measures={"note": note}, repeats=1, **options)
    assert result.failures.empty
    return seen


def test_unlabelled_sets_are_nested_beside_one_labelled_set():
    small, large = splits_of(sizes=[4, 20], n_labeled=7, n_min=2)
    assert sorted(small[0]) == sorted(large[0])
    assert np.bincount(np.array(small[0], int) % 3).min() >= 2
    assert set(small[1]) < set(large[1])
    assert [len(part) for part in large] == [7, 20, 33]
    assert len({row for part in large for row in part}) == 60


def test_any_size_fits_with_replacement():
    ((labeled, unlabeled, test),) = splits_of(sizes=[500], with_replacement=True)
    assert (len(labeled), len(unlabeled), len(test)) == (10, 500, 1000)


def test_labelled_fractions_are_nested_beside_one_test_set():
    small, large = splits_of(vary="fraction", sizes=[0.25, 0.5], test_size=20)
    assert set(small[0]) < set(large[0])
    assert [len(part) for part in small] == [10, 30, 20]
    assert sorted(small[2]) == sorted(large[2])
    assert not set(large[2]) & {*large[0], *large[1]}


def test_several_data_sets_and_a_size_that_fits_only_one(iris, tmp_path):
    X, y = {"iris": iris[0], "line": NUMBERED[0]}, {"iris": iris[1], "line": NUMBERED[1]}
    methods = LDA | {"<Self>": fl.SelfLearning()}
    options = {"sizes": [2, 100], "repeats": 3, "time": False, "random_state": 0}
    result = fl.learning_curve(X, y, methods, **options)
    counts = result.summary().groupby(["dataset", "n_unlabeled"])["n"].max()
    assert counts.tolist() == [3, 3, 3, 0]
    assert result.results.equals(fl.learning_curve(X, y, methods, n_jobs=2, **options).results)
    assert [len(axes.lines) for axes in result.plot().axes] == [2, 2]
    result.to_html(tmp_path / "page.html")
    assert "&lt;Self&gt;" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_real_blanks_are_never_tested(plants):
    measures = {"blank": lambda model, split: pd.isna(split.y_test).sum(), "error": "error"}
    result = fl.learning_curve("Species", plants, LDA, measures=measures, repeats=2, time=False)
    means = result.summary().groupby("measure")["mean"].max()
    assert means["blank"] == 0
    assert means["error"] < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [1000]}, "None of the sizes fits"),
        ({"vary": "fraction", "sizes": [2]}, "from 0 to 1"),
        ({"vary": "fraction", "n_labeled": 5}, "no meaning"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(fl.InputError, match=message):
        fl.learning_curve(*NUMBERED, LDA, **options)


@pytest.mark.parametrize(
    "model", [SVC(), LinearSVC(), make_pipeline(StandardScaler(), SVC()), LogisticRegression()]
)
def test_scikit_learns_models_get_their_losses(model, iris):
    def expected(model, split):
        if hasattr(model, "predict_proba"):
            return log_loss(split.y_test, model.predict_proba(split.X_test))
        return hinge_loss(split.y_test, model.decision_function(split.X_test))

    measures = {"ours": "loss_test", "theirs": expected}
    result = fl.cross_validate(iris[0][50:], iris[1][50:], {"m": model}, measures=measures, k=2)
    assert result.summary()["mean"][0] == pytest.approx(result.summary()["mean"][1])


@pytest.mark.parametrize("name", GENERATORS)
def test_generators_are_seeded_shuffled_and_learnable(name):
    X, y = getattr(fl.datasets, name)(601, random_state=0)
    assert len(X) == len(y) == 601
    assert (getattr(fl.datasets, name)(601, random_state=0)[0] == X).all()
    assert set(y[:30]) == set(y) == set(range(y.max() + 1))
    assert SVC(C=100).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.6


def test_hiding_and_splitting(iris):
    y = iris[1]
    hidden = fl.datasets.hide_labels(y, 0.95, n_min=2, random_state=0)
    known = ~pd.isna(hidden)
    assert known.sum() == 7
    assert (hidden[known] == y[known]).all()
    assert np.bincount(y[known]).min() >= 2
    parts = fl.datasets.split(np.arange(150)[:, None], y, random_state=0)
    rows = np.concatenate([parts.X_labeled, parts.X_unlabeled, parts.X_test]).ravel()
    assert sorted(rows) == list(range(150))
    assert (len(parts.X_labeled), len(parts.X_test)) == (24, 30)
    assert (parts.y_unlabeled == y[parts.X_unlabeled.ravel()]).all()
    assert [len(part) for part in fl.datasets.split_rows(y, [1, 2])] == [50, 100]


def test_boundaries_lie_where_the_classes_meet():
    X = pd.DataFrame({"$x$": [0, 1, 5, 6, 3], "y": [0, 1, 0, 1, 5]})
    y = ["a", "a", "b", "b", None]
    model = fl.NearestMeanClassifier()
    figure = fl.plot_boundaries(
        X, y, {"new": model, "fitted": fl.NearestMeanClassifier().fit(X, y)}
    )
    assert not hasattr(model, "classes_")
    for axes in figure.axes:
        line = axes.collections[1].get_paths()[0].vertices
        assert line[:, 0] == pytest.approx(3, abs=0.05)
    with pytest.raises(fl.InputError, match="3 columns"):
        fl.plot_boundaries(X.assign(z=0), y, {"new": model})


def test_self_training_is_drawn_by_round(iris):
    X, y = iris
    model = fl.SelfTraining(k_best=5, max_iter=2).fit(X, np.where(np.arange(150) % 10, np.nan, y))
    titles = [axes.get_title() for axes in fl.plot_self_training(model, X).axes]
    assert titles == ["given labels", "round 1: 20 labels", "round 2: 25 labels"]
