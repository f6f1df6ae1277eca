"""The runner, the measures and the result."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from reference_cases import assert_close, cases, fitted
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

import fewlabel as fl
from fewlabel._core.labels import codes_among
from fewlabel.evaluation import runner
from fewlabel.evaluation.measures import Split, Trial, read_measures
from fewlabel.evaluation.splits import Parts

LS = fl.LeastSquaresClassifier()
PAIR = {"LS": LS, "Self": fl.SelfLearning(LS)}
BUILT_IN = ["accuracy", "error", "loss_test", "loss_labeled", "loss_train"]


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.X_, self.y_, self.classes_ = X, y, np.unique(y[y >= 0])
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


def means(result):
    return result.summary().set_index(["classifier", "measure"])["mean"]


@cases("measures")
def test_reference_measures(case):
    inner = case["params"]["estimator"]
    model, parts = fitted({**case, "name": inner["class"], "params": inner["params"]})
    X = np.vstack([parts.X_labeled, parts.X_unlabeled, parts.X_test])
    y = codes_among(model.classes_, np.r_[parts.y_labeled, parts.y_unlabeled, parts.y_test])
    split = Split(X, y, Parts(None, len(parts.y_labeled), len(parts.y)), 0)
    trial = Trial(model, split, model.classes_)
    keys = ["accuracy", "error", "losstest", "losslab", "losstrain"]
    for key, measure in zip(keys, read_measures(BUILT_IN).values(), strict=True):
        assert_close(measure(trial), case, key)


def test_built_in_measures_and_scorers_equal_the_users_own(iris):
    own = {
        "accuracy": lambda m, s: np.mean(m.predict(s.X_test) == s.y_test),
        "loss_test": lambda m, s: m.loss(s.X_test, s.y_test).mean(),
        "loss_labeled": lambda m, s: m.loss(s.X_labeled, s.y_labeled).mean(),
        "loss_train": lambda m, s: m.loss(
            np.vstack([s.X_labeled, s.X_unlabeled]), np.r_[s.y_labeled, s.y_unlabeled]
        ).mean(),
        "f1_macro": lambda m, s: f1_score(s.y_test, m.predict(s.X_test), average="macro"),
    }
    classifiers = {**PAIR, "function": lambda X, y, X_u, y_u: fl.NaiveBayesClassifier().fit(X, y)}
    first, second = (
        fl.cross_validate(*iris, classifiers, measures=m, time=False, random_state=0).results
        for m in (own, list(own))
    )
    assert list(first) == ["dataset", "repeat", "fold", "classifier", "measure", "value"]
    pd.testing.assert_frame_equal(first, second)


def test_who_sees_which_labels(iris):
    def oracle(X, y, X_u, y_u):
        return Spy().fit(np.vstack([X, X_u]), np.r_[y, y_u])

    classifiers = {"plain": Spy(), "adapted": fl.SemiSupervised(Spy()), "oracle": oracle}
    measures = {
        "labels": lambda m, _: (getattr(m, "estimator_", m).y_ >= 0).sum(),
        "rows": lambda m, _: len(getattr(m, "estimator_", m).X_),
    }
    result = fl.cross_validate(*iris, classifiers, measures=measures, time=False)
    assert means(result).tolist() == [10, 10, 10, 135, 135, 135]
    assert "Given unlabelled rows: adapted, oracle." in str(result)


def test_semi_supervised_estimators_are_found_inside_others(iris):
    theirs = SelfTrainingClassifier(GaussianNB())
    classifiers = {
        "pipeline": make_pipeline(StandardScaler(), LabelSpreading(gamma=1)),
        "search": GridSearchCV(theirs, {"threshold": [0.8, 0.9]}, cv=2),
        "ours": make_pipeline(StandardScaler(), fl.SelfTraining()),
        "plain": make_pipeline(StandardScaler(), GaussianNB()),
    }
    measures = {"error": "error", "tuning": lambda m, _: getattr(m, "best_score_", 1)}
    result = fl.cross_validate(
        *iris, classifiers, k=2, n_labeled=30, measures=measures, random_state=0
    )
    assert list(result.given_unlabeled.values()) == [True, True, True, False]
    assert (means(result)[:, "error"] < 0.15).all()
    assert means(result)["search", "tuning"] > 0.8  # so the blanks were not scored


def test_a_real_class_minus_one_survives(iris):
    X, y = iris
    with pytest.raises(fl.InputError, match="unlabeled=-1"):
        fl.cross_validate(X, y - 1, PAIR)
    shifted = fl.cross_validate(X, y - 1, PAIR, unlabeled=None, time=False, random_state=0)
    plain = fl.cross_validate(X, y, PAIR, time=False, random_state=0)
    pd.testing.assert_frame_equal(shifted.results, plain.results)


def test_preprocessing_is_fitted_on_training_rows_only(iris):
    def largest_mean(model, split):
        return np.abs(np.vstack([split.X_labeled, split.X_unlabeled]).mean(0)).max()

    measures = {"mean": largest_mean, "width": lambda _, s: s.X_test.shape[1]}
    for options, width in ({"pre_scale": True}, 4), ({"pre_pca": True}, 3):
        found = means(fl.cross_validate(*iris, {"LS": LS}, measures=measures, **options))["LS"]
        assert found["mean"] < 1e-12
        assert found["width"] == width


def test_gaps_are_filled_from_training_rows_only():
    table = pd.DataFrame({"x": [np.nan, 1, 2, 4, 8, 16, 32.5], "y": [None, *"ababab"]})

    def gap_less_median(model, split):
        return split.X_unlabeled["x"].iloc[0] - split.X_labeled["x"].median()

    result = fl.cross_validate(
        "y", table, {"spy": Spy()}, k=3, measures=[gap_less_median], time=False
    )
    assert (result.results["value"] == 0).all()


def test_a_classifier_cannot_spoil_anothers_rows(iris):
    def vandal(X, y, X_u, y_u):
        model = GaussianNB().fit(X, y)
        X[:], y[:], X_u[:], y_u[:] = 0, 0, 0, 0
        return model

    alone, beside = (
        means(fl.cross_validate(*iris, classifiers, time=False, random_state=0))["Self", "error"]
        for classifiers in (PAIR, {"vandal": vandal, **PAIR})
    )
    assert alone == beside


def test_tables_and_several_data_sets(iris, plants):
    classifiers = {"tree": fl.PrunedTreeClassifier(), "Self": fl.SelfTraining(), "NB": GaussianNB()}
    result = fl.cross_validate(
        {"matrix": iris[0], "table": "Species ~ . - Sepal.Length"},
        {"matrix": iris[1], "table": plants},
        classifiers,
        k=3,
        n_labeled=18,
        pre_scale=True,
        random_state=0,
    )
    errors = result.summary().query("measure == 'error'")
    assert errors["dataset"].tolist() == ["matrix"] * 3 + ["table"] * 3
    assert (errors["mean"] < 0.4).all()


def test_lists_of_texts():
    texts = ["good great", "bad awful", "great fun", "awful mess"] * 5
    learner = make_pipeline(TfidfVectorizer(), MultinomialNB())
    result = fl.cross_validate(
        texts, list("+-") * 10, {"NB": fl.SelfLearning(learner)}, k=2, n_labeled=8
    )
    assert means(result)["NB", "error"] == 0


def test_workers_give_the_same_results(iris, monkeypatch):
    classifiers = {**PAIR, "forest": RandomForestClassifier(3)}
    measures = {"error": "error", "process": lambda *_: os.getpid()}

    def run(n_jobs):
        options = {"measures": measures, "time": False, "random_state": 3, "n_jobs": n_jobs}
        table = fl.cross_validate(*iris, classifiers, k=4, **options).results
        return [table["value"][table["measure"] == name].tolist() for name in measures]

    errors, _ = run(None)
    with joblib.parallel_config(backend="threading"):
        assert run(2)[0] == errors
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", np.inf)
    assert set(run(2)[1]) == {os.getpid()}
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    parallel_errors, processes = run(2)
    assert parallel_errors == errors
    assert set(processes) - {os.getpid()}


def test_failures_are_recorded_and_the_rest_is_kept(iris):
    calls = []

    def flaky(X, y, X_u, y_u):
        calls.append(1)
        if len(calls) == 2:
            raise RuntimeError("out of luck")
        return GaussianNB().fit(X, y)

    with pytest.warns(FitFailedWarning, match="out of luck"):
        result = fl.cross_validate(*iris, {"flaky": flaky, "LS": LS}, k=3, time=False)
    assert result.summary()["n"].tolist() == [2, 3]
    assert result.failures["fold"].tolist() == [1]
    assert "flaky failed on 1 of 3 splits. RuntimeError: out of luck" in str(result)


def test_warnings_are_reported_once(iris):
    result = fl.cross_validate(*iris, {"timid": fl.SelfTraining(threshold=1)}, k=3)
    assert "timid warned on 3 of 3 splits" in str(result)


def test_an_undefined_measure_is_missing(iris):
    measures = ["loss_test", "neg_log_loss", "error"]
    result = fl.cross_validate(
        *iris, {"Ridge": RidgeClassifier()}, k=2, measures=measures, time=False
    )
    assert result.failures.empty
    assert result.summary()["n"].tolist() == [0, 0, 2]
    assert str(result).splitlines()[2].split()[:3] == ["Ridge", "-", "-"]


def test_summary_plot_and_progress(iris, capsys):
    result = fl.cross_validate(*iris, PAIR, random_state=0, verbose=True)
    assert "/10" in capsys.readouterr().err
    values = result.results.query("classifier == 'LS' and measure == 'error'")["value"]
    row = result.summary().iloc[0]
    assert (row["mean"], row["se"]) == pytest.approx((values.mean(), values.std() / 10**0.5))
    assert f"{row['mean']:.3f} ± {row['se']:.3f}" in str(result)
    assert [axes.get_xlabel() for axes in result.plot().axes] == ["error", "time (s)"]


def test_joining(iris):
    def run(classifiers, **options):
        return fl.cross_validate(*iris, classifiers, **{"time": False, "random_state": 0} | options)

    both, apart = run(PAIR), run({"LS": LS}) + run({"Self": PAIR["Self"]})
    pd.testing.assert_frame_equal(apart.compare("LS"), both.compare("LS"))
    assert (both + run(PAIR, random_state=1)).summary()["n"].tolist() == [20, 20]
    assert (both + run(PAIR, leaveout="labeled")).summary()["n"].tolist() == [10] * 4
    with pytest.raises(fl.InputError, match="different names"):
        both.join(run({"LS": GaussianNB()}))


def test_repeats_cannot_shrink_a_paired_interval_to_nothing(iris):
    result = fl.cross_validate(*iris, PAIR, repeats=30, time=False, random_state=0)
    wide = result.results.pivot(index=["repeat", "fold"], columns="classifier", values="value")
    differences = wide["Self"] - wide["LS"]
    (row,) = result.compare("LS").itertuples()
    assert row.difference == pytest.approx(differences.mean())
    margin = 1.968 * differences.std() * (1 / 300 + 1 / 9) ** 0.5
    assert row.high - row.difference == pytest.approx(margin, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.zeros(150)}, "only one class"),
        ({"y": [None] * 150}, "None of the 150 rows"),
        ({"y": [0, 1]}, "150 rows but y has 2"),
        ({"X": np.full((150, 2), np.inf)}, "inf in column 0, row 0"),
        ({"X": {"a": np.ones((150, 1))}}, "same keys"),
        ({"classifiers": LS}, "dict by name"),
        ({"classifiers": {"LS": fl.LeastSquaresClassifier}}, "Pass an instance"),
        ({"measures": ["acuracy"]}, "Did you mean 'accuracy'"),
    ],
)
def test_bad_input(iris, change, message):
    with pytest.raises(fl.InputError, match=message):
        fl.cross_validate(**{"X": iris[0], "y": iris[1], "classifiers": PAIR} | change)
