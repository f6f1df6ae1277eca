"""Other libraries' estimators, settings and scorers mean what they mean there."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading

import fewlabel as fl


class Bare:
    def fit(self, X, y):
        self.inner = GaussianNB().fit(X, y)

    def predict_proba(self, X):
        return self.inner.predict_proba(X)


@pytest.mark.parametrize("names", [(1, 2), ("a", "b")])
def test_class_weights_and_positive_labels_are_the_users(iris, names):
    X, y = iris[0][:, :2], np.where(iris[1] == 2, *names)
    learner = LogisticRegression(class_weight={names[0]: 100})
    table = pd.DataFrame(X).assign(y=y)
    for estimator in learner, fl.SelfTraining(learner):
        assert (
            fl.fit("y", table, estimator).predict(table) == estimator.fit(X, y).predict(X)
        ).all()
    assert learner.class_weight == {names[0]: 100}

    measures = {
        "scorer": make_scorer(recall_score, pos_label=names[0]),
        "own": lambda m, s: np.mean(m.predict(s.X_test)[s.y_test == 0] == 0),
    }
    summary = fl.cross_validate(X, y, {"NB": GaussianNB()}, measures=measures, time=False).summary()
    assert summary["mean"][0] == pytest.approx(summary["mean"][1])


def test_a_searchs_own_splitter_does_not_score_blanks(plants):
    search = GridSearchCV(LabelSpreading(), {"gamma": [1, 5]}, cv=StratifiedKFold(3))
    assert fl.fit("Species", plants, search).estimator_.best_score_ > 0.8


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_row_that_no_label_reaches_is_doubtful():
    table = pd.DataFrame(
        {"x": [0, 0.1, 0.2, 5, 5.1, 5.2, 500], "y": [*"aa", None, *"bb", None, None]}
    )
    filled = fl.fit("y", table, LabelSpreading()).label(table, min_confidence=0.6)
    assert filled["y_source"][[2, 5, 6]].tolist() == ["predicted", "predicted", "abstained"]


def test_a_scaler_that_works_in_place_does_not_spoil_the_next_measure(iris):
    learner = make_pipeline(StandardScaler(copy=False), LogisticRegression())
    measures = ["accuracy", "balanced_accuracy"]
    means = fl.cross_validate(*iris, {"LR": learner}, measures=measures).summary()["mean"]
    assert means[0] == pytest.approx(means[1])


def test_labelling_survives_a_learner_that_needs_every_label():
    table = pd.DataFrame({"x": [0, 0.1, 0.2, 5, 5.1, 0.3], "y": [*"aaabb", None]})
    with pytest.warns(UserWarning, match="cautious guesses"):
        assert fl.fit("y", table, KNeighborsClassifier()).label(table)["y"][5] == "a"


def test_fit_and_predict_proba_are_enough(plants):
    assert fl.fit("Species", plants, Bare()).predict(plants)[0] == "setosa"
    assert fl.cross_validate("Species", plants, {"bare": Bare()}, k=3).failures.empty


def test_parts_that_pick_their_own_columns(plants):
    picked = make_column_transformer((OneHotEncoder(), ["soil"]), ("passthrough", ["Petal.Width"]))
    voting = VotingClassifier([("one", make_pipeline(picked, LogisticRegression()))])
    by_hand = FunctionTransformer(lambda t: np.c_[t["soil"] == "clay", t["Petal.Width"]])
    for estimator in voting, make_pipeline(by_hand, LogisticRegression()):
        assert fl.fit("Species", plants, estimator).predict(plants)[0] == "setosa"


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (StandardScaler(), "cannot predict"),
        (CalibratedClassifierCV(fl.SelfTraining()), "would take the unlabelled rows for a class"),
    ],
)
def test_unusable_estimators(plants, estimator, message):
    with pytest.raises(fl.InputError, match=message):
        fl.fit("Species", plants, estimator)
