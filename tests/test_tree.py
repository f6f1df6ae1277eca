"""The pruned tree as users meet it: input, folds, self-training, text and errors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_classification
from sklearn.utils.estimator_checks import check_estimator

import fewlabel as fl
from fewlabel._numerics.tree import subsets


def tree(**params):
    return fl.PrunedTreeClassifier(**{"random_state": 0, **params})


@pytest.fixture(scope="module")
def plants():
    random = np.random.default_rng(0)
    soil = random.choice(["clay", "loam", "peat", "sand"], 300)
    shade = random.random(300) < 0.5
    wet = np.isin(soil, ["clay", "peat"])
    X = pd.DataFrame(
        {
            "soil": pd.Categorical(soil, ["sand", "peat", "loam", "clay"]),
            "shade": shade,
            "water": (wet * 3 + random.normal(size=300)).round(1),
            "site": random.choice(["north", "south"], 300),
        }
    )
    return X, np.where(wet, np.where(shade, "fern", "reed"), "thyme")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks():
    check_estimator(fl.PrunedTreeClassifier())


def test_text_names_columns_levels_and_classes(plants):
    model = tree().fit(*plants)
    wet, fern, reed = (np.isin(plants[1], c).sum() for c in (["fern", "reed"], "fern", "reed"))
    first = "fern" if fern >= reed else "reed"
    assert model.to_text().splitlines() == [
        f"all: thyme ({300 - wet} of 300 rows)",
        f"  soil in {{clay, peat}}: {first} ({max(fern, reed)} of {wet} rows)",
        f"    shade = True: fern ({fern} of {fern} rows) *",
        f"    shade = False: reed ({reed} of {reed} rows) *",
        f"  soil in {{loam, sand}}: thyme ({300 - wet} of {300 - wet} rows) *",
    ]
    assert model.to_text(max_depth=0).endswith("300 rows) ...")
    assert "soil in {clay, peat} [else water >= 1." in model.to_text(surrogates=True)
    model._class_names = np.array(["F", "R", "T"])
    assert model.to_text().startswith("all: T (")


def test_order_of_columns_and_levels_does_not_matter(plants):
    X, y = plants
    other = X.assign(soil=X["soil"].cat.reorder_categories(["clay", "sand", "loam", "peat"]))
    model = tree().fit(X, y)
    assert model.predict(other[other.columns[::-1]]).tolist() == y.tolist()
    assert model.predict(X.astype({"soil": object, "shade": "boolean"})).tolist() == y.tolist()
    np.testing.assert_equal(tree().fit(other, y).tree_, model.tree_)


def test_every_container_gives_the_same_tree(plants):
    X, y = plants
    X = X.astype({"shade": "boolean", "water": "Float64"})
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    cells = X.astype(object).where(X.notna(), None)
    polars = pl.DataFrame(cells.to_dict("list")).with_columns(pl.col("soil").cast(pl.Categorical))
    expected = tree().fit(X, y).predict_proba(X)
    for table, named in [
        (cells, None),
        (polars, None),
        (cells.to_numpy(), [0, 1, 3]),
        (cells.to_numpy().tolist(), [True, True, False, True]),
    ]:
        model = tree(categorical_features=named).fit(table, y)
        assert np.array_equal(model.predict_proba(table), expected)
    assert np.array_equal(tree().fit(X, y).predict_proba(polars[polars.columns[::-1]]), expected)


def test_a_numeric_column_can_be_named_as_categorical():
    X = pd.DataFrame({"zone": [-7, 20, 35] * 8})
    model = tree(categorical_features=["zone"]).fit(X, ["a", "b", "a"] * 8)
    assert "zone in {-7, 35}: a" in model.to_text()
    assert model.predict(X.astype(float)[:3]).tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("soil", ["chalk", None])
def test_unseen_and_missing_levels_follow_the_surrogate(plants, soil):
    new = pd.DataFrame({"soil": soil, "shade": True, "water": [4, -1], "site": "north"})
    assert tree().fit(*plants).predict(new).tolist() == ["fern", "thyme"]


@pytest.mark.parametrize(("n_b", "expected"), [(10, [0.5, 0.5]), (11, [0, 1])])
def test_without_a_surrogate_a_row_takes_the_larger_child_or_stays(n_b, expected):
    y = np.repeat([0, 1], [10, n_b])
    assert tree().fit(y[:, None], y).predict_proba([[np.nan]]).tolist() == [expected]


def test_many_levels_with_many_classes_are_grouped():
    level = np.arange(6000) % 600
    y = np.random.default_rng(0).integers(20, size=600)[level]
    model = tree(categorical_features=[0], cv=2).fit(level[:, None], y)
    assert model.set_params(cv=0).fit(level[:, None], y).n_leaves_ == 20
    assert model.score(level[:, None], y) == 1


@pytest.mark.parametrize("n_levels", [subsets.MAX_EXACT_LEVELS, subsets.MAX_EXACT_LEVELS + 1])
def test_level_search_is_exact_up_to_its_limit_and_close_beyond(n_levels):
    random = np.random.default_rng(0)
    table = random.integers(1, 30, size=(n_levels, 5))
    level, y = np.divmod(np.arange(table.size).repeat(table.ravel()), 5)
    model = tree(categorical_features=[0], cv=0, max_depth=1).fit(level[:, None], y)

    def gain(part, whole):
        squares = [(c**2).sum(-1) / c.sum(-1) for c in (part, whole - part, whole)]
        return squares[0] + squares[1] - squares[2]

    every = np.arange(1, 2**n_levels - 1)[:, None] >> np.arange(n_levels) & 1
    share = gain(*model.node_counts_[[1, 0]]) / gain(every @ table, table.sum(0)).max()
    assert share == pytest.approx(1, abs=1e-9 if n_levels <= subsets.MAX_EXACT_LEVELS else 0.1)


@pytest.mark.parametrize("pair", [(1.0, np.nextafter(1, 2)), (-1e308, 1e308), (1e308, 1.7e308)])
def test_parts_any_two_finite_values(pair):
    X, y = np.repeat(pair, 10)[:, None], np.repeat([0, 1], 10)
    assert tree().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("named", [None, [0, 1]])
@pytest.mark.parametrize("fill", [3.0, np.nan])
def test_constant_columns_few_rows_and_a_class_with_one_label(fill, named):
    X = np.full((8, 2), fill)
    model = tree(categorical_features=named).fit(X, ["a"] * 6 + ["b", None])
    assert model.n_leaves_ == 1
    assert model.predict_proba(X[:1])[0] == pytest.approx([6 / 7, 1 / 7])
    assert model.pruning_table_.cv_error.tolist() == [1]


def test_fold_ids_may_cover_all_rows_or_the_labelled_ones():
    X, y = make_classification(120, 5, flip_y=0.2, random_state=0)
    labeled, ids = np.arange(120) % 3 > 0, np.array(list("abcd") * 30)
    expected = tree(cv=ids[labeled]).fit(X[labeled], y[labeled]).pruning_table_
    for cv in (ids, ids[labeled]):
        model = tree(cv=cv).fit(X, np.where(labeled, y, np.nan))
        np.testing.assert_equal(model.pruning_table_, expected)
    method = fl.SelfTraining(tree(cv=ids[labeled]), threshold=0.6)
    method.fit(X, np.where(labeled, y, np.nan))
    assert method.estimator_.node_counts_[0].sum() == np.sum(method.labeled_iter_ >= 0) > 80


@pytest.mark.parametrize("cv", [5, np.arange(400) % 4])
def test_self_training_ends_with_the_plain_fit_to_its_labels(cv):
    X, y = make_classification(400, 6, n_informative=4, n_classes=3, random_state=0)
    X[:, 0] = X[:, 0].round()
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    learner = tree(se=0, cv=cv, categorical_features=[0])
    method = fl.SelfTraining(learner, 0.8).fit(X, np.where(np.arange(400) < 100, y, np.nan))
    assert method.history_.sum() > 50
    learner.fit(X, np.where(method.labeled_iter_ >= 0, method.transduction_, np.nan))
    np.testing.assert_equal(method.estimator_.tree_, learner.tree_)
    np.testing.assert_equal(method.estimator_.pruning_table_, learner.pruning_table_)


def test_threads_do_not_change_the_result(monkeypatch):
    X, y = make_classification(1500, 10, flip_y=0.1, random_state=0)
    X[X > 2] = np.nan
    first = vars(tree().fit(X, y))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    np.testing.assert_equal(vars(tree().fit(X, y)), first)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"se": -1}, "se=-1"),
        ({"min_samples_split": 1}, "min_samples_split=1"),
        ({"min_samples_leaf": 0}, "min_samples_leaf=0"),
        ({"max_surrogates": 1.5}, "max_surrogates=1.5"),
        ({"cv": 1}, "cv=1"),
        ({"cv": "ten"}, "cv='ten'"),
        ({"cv": [0, 1]}, "2 fold ids, but the tree was given 300 rows"),
        ({"cv": [7] * 300}, "same fold"),
        ({"categorical_features": ["soyl"]}, "Did you mean 'soil'"),
        ({"categorical_features": [4]}, "positions from 0 to 3"),
    ],
)
def test_bad_arguments_are_named(plants, params, message):
    with pytest.raises(fl.InputError, match=message):
        tree(**params).fit(*plants)


@pytest.mark.parametrize(
    ("water", "message"),
    [
        (-np.inf, "-inf in column 'water', row 0"),
        ("wet", "Column 'water' should hold numbers"),
        (pd.Timestamp("2020-01-01"), "Column 'water' has the type datetime"),
    ],
)
def test_bad_values_are_named(plants, water, message):
    model = tree().fit(*plants)
    with pytest.raises(fl.InputError, match=message):
        model.predict(plants[0].assign(water=water))


def test_a_missing_column_is_named(plants):
    with pytest.raises(fl.InputError, match="lacks 'water'"):
        tree().fit(*plants).predict(plants[0].drop(columns="water"))
