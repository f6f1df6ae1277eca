"""Fitting to a table, and labelling it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import LinearSVC

import fewlabel as fl

SPECIES = np.repeat(["setosa", "versicolor", "virginica"], 50)


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        "self-tree",
        fl.SelfLearning(LinearSVC()),
        make_pipeline(StandardScaler(), LabelSpreading(gamma=1)),
        fl.SelfTraining(make_pipeline(StandardScaler(), LogisticRegression())),
        RandomForestClassifier(10),
    ],
    ids=repr,
)
def test_label(plants, estimator):
    plants.index = plants.index[::-1] // 2
    before = plants.copy()
    model = fl.fit("Species ~ .", plants, estimator)
    filled = model.label(plants)
    pd.testing.assert_frame_equal(plants, before)
    assert list(filled) == [*plants, "Species_confidence", "Species_source"]
    given = plants["Species"].notna().to_numpy()
    pd.testing.assert_frame_equal(filled[given][list(plants)], plants[given])
    assert filled["Species_source"].tolist() == np.where(given, "given", "predicted").tolist()
    assert (filled["Species"][~given] == model.predict(plants)[~given]).all()
    assert filled["Species_confidence"].between(0, 1).all()
    assert np.mean(filled["Species"] == SPECIES) > 0.8


def test_a_numeric_table_gives_the_estimators_own_result(iris):
    X, y = iris
    y = np.where(np.arange(150) % 5 == 0, y, np.nan)
    model = fl.self_train(4, pd.DataFrame(np.c_[X, y]), fl.NaiveBayesClassifier())
    direct = fl.SelfTraining(fl.NaiveBayesClassifier()).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame(X)), direct.predict_proba(X))


def test_min_confidence(plants):
    model = fl.self_train("Species", plants)
    everything = model.label(plants)
    cut = everything["Species_confidence"].median()
    filled = model.label(plants, min_confidence=cut)
    doubtful = everything["Species_confidence"] < cut
    assert doubtful.any()
    assert (filled["Species"].isna() == doubtful).all()
    assert ((filled["Species_source"] == "abstained") == doubtful).all()


@pytest.mark.parametrize("dtype", ["Int64", float, object, "category"])
def test_the_target_keeps_its_type(dtype):
    y = pd.Series([7, None, -1, None], dtype="Int64").astype(dtype)
    table = pd.DataFrame({"x": [0, 0.1, 5, 5.1], "y": y})
    filled = fl.self_train("y", table).label(table)["y"]
    assert filled.tolist() == [7, 7, -1, -1]
    assert filled.dtype == y.dtype


def test_minus_one():
    table = pd.DataFrame({"x": [0, 0.1, 5, 5.1], "y": [1, -1, 2, -1]})
    with pytest.raises(fl.InputError, match="unlabeled=-1"):
        fl.self_train("y", table)
    assert fl.self_train("y", table, unlabeled=-1).label(table)["y"].tolist() == [1, 1, 2, 2]
    assert fl.self_train("y", table, unlabeled=None).classes_.tolist() == [-1, 1, 2]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_tables_give_the_same_result_in_their_own_type(plants, convert):
    plants["picked"] = (
        pd.date_range("2024-01-01", periods=150)
        .to_series()
        .sample(frac=1, random_state=0)
        .to_numpy()
    )
    plants["potted"] = plants.index % 3 == 0
    plants["soil"] = plants["soil"].astype("category")
    other = convert(plants)
    filled, expected = (fl.self_train("Species", t).label(t) for t in (other, plants))
    assert type(filled) is type(other)
    assert filled.to_pandas()["Species"].tolist() == expected["Species"].tolist()
    np.testing.assert_allclose(filled["Species_confidence"], expected["Species_confidence"])


def test_a_path(plants, tmp_path):
    plants.to_csv(path := tmp_path / "plants.csv", index=False)
    model = fl.self_train("species ~ .", path)
    assert model.label(path)["Species"].tolist() == model.label(plants)["Species"].tolist()


def test_new_rows(plants):
    model = fl.self_train("Species", plants)
    new = plants.drop(columns="Species").iloc[:, ::-1].assign(extra=1)
    assert model.label(new)["Species"].tolist() == model.predict(plants).tolist()
    assert len(model.label(new[:0])) == len(model.predict(new[:0])) == 0
    with pytest.raises(fl.InputError, match="'soil' is not in the table"):
        model.predict(new.drop(columns="soil"))
    assert (pickle.loads(pickle.dumps(model)).predict(new) == model.predict(new)).all()


def test_the_tree_gets_categories_and_gaps_as_they_are():
    soil = ["clay", "loam", "sand", "silt"] * 10
    table = pd.DataFrame(
        {"soil": soil, "x": [np.nan, 1.5] * 20, "y": list("wddw") * 8 + [None] * 8}
    )
    text = fl.self_train("y", table, fl.PrunedTreeClassifier()).learner_.to_text()
    assert "loam, sand" in text
    assert ": w " in text


def test_a_pipeline_with_an_encoder_gets_the_columns_unencoded(plants):
    encoder = make_column_transformer((OneHotEncoder(), ["soil"]), ("passthrough", ["Petal.Width"]))
    model = fl.self_train("Species", plants, make_pipeline(encoder, LogisticRegression(C=100)))
    assert model.learner_[0].transformers_[0][1].categories_[0][:3].tolist() == [
        "clay",
        "loam",
        "sand",
    ]


def test_a_vectoriser_gets_texts():
    table = pd.DataFrame({"t": ["good great", "bad awful", "great fun", "awful mess"]})
    table["y"] = ["+", "-", None, None]
    model = fl.self_train(
        "y", table, make_pipeline(TfidfVectorizer(), MultinomialNB()), threshold=0.5
    )
    assert model.label(table)["y"].tolist() == list("+-+-")


@pytest.mark.parametrize("by_name", [False, True])
def test_predict_fn_gets_named_columns(plants, by_name, capsys):
    def rule(model, X):
        labels = ["setosa"] * len(X) if by_name else model.predict(X)
        return labels, (X["Petal.Length"] < 2).astype(float)

    model = fl.self_train("Species", plants, predict_fn=rule, verbose=True)
    assert model.estimator_.history_.tolist() == [[40, 0, 0], [0, 0, 0]]
    model.label(plants)
    assert capsys.readouterr().err.count("setosa: 40") == 1


def test_earlier_predictions_are_kept_but_not_learnt_from(plants):
    first = fl.self_train("Species", plants).label(plants)
    first.loc[1, "Species"] = "virginica"
    model = fl.self_train("Species ~ .", first)
    second = model.label(first)
    assert (model.estimator_.labeled_iter_ == 0).sum() == 30
    pd.testing.assert_frame_equal(second.drop(index=1), first.drop(index=1))
    assert second.loc[1, "Species"] == "virginica"
    assert second.loc[1, "Species_confidence"] <= 0.5


def test_the_users_own_columns_are_not_overwritten(plants):
    plants["Species_source"] = "herbarium"
    with pytest.raises(fl.InputError, match="its own column 'Species_source'"):
        fl.self_train("Species", plants).label(plants)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(Species=None), "'Species': None of the 150 rows has a label"),
        (lambda t: t.assign(Species="x"), "only one class"),
        (lambda t: t.rename(columns={"Species": "Speceis"}), "Did you mean 'Speceis'"),
        (lambda t: t.rename(columns={"soil": "Petal.Width"}), "2 columns named 'Petal.Width'"),
        (lambda t: t.to_numpy(), "Give a pandas, polars or Arrow table"),
    ],
)
def test_bad_tables(plants, change, message):
    with pytest.raises(fl.InputError, match=message):
        fl.fit("Species ~ .", change(plants))


def test_a_files_notes_reach_python_users_and_classes_follow_the_table(tmp_path):
    (path := tmp_path / "t.csv").write_text("Survey\nx,y\n0.0,True\n0.1,\n5.0,False\n5.1,\n")
    with pytest.warns(UserWarning, match="line"):
        model = fl.fit("y", path, "lda")
    assert model.label(pd.read_csv(path, skiprows=1))["y"].tolist() == [True, True, False, False]


def test_the_mark_is_matched_by_value_or_refused():
    table = pd.DataFrame({"x": [0, 0.1, 5, 5.1], "y": [0.0, -1.0, 1.0, -1.0]})
    assert fl.fit("y", table, "lda", unlabeled="-1.0").classes_.tolist() == [0, 1]
    with pytest.raises(fl.InputError, match="would leave 'unk' as a class"):
        fl.fit("y", table.assign(y=["a", "unk", "b", "unk"]), "lda", unlabeled="Unk")
