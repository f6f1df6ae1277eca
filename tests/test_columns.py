"""How each kind of column is used."""

import datetime

import numpy as np
import pandas as pd
import pytest

import fewlabel as fl

N = 200
RANDOM = np.random.default_rng(0)
WORDS = ["the", "printer", "is", "out", "of", "paper", "again", "and", "my", "screen", "dark"]
IDENTIFIER = "left out: a row number or identifier"


def model_with(name, values, formula="y"):
    table = pd.DataFrame({"y": ["a", "b"] * (N // 2), "x": np.linspace(0, 1, N), name: values})
    return fl.fit(formula, table, fl.LogisticClassifier()), table


@pytest.mark.parametrize(
    ("name", "values", "use"),
    [
        ("n", range(N), IDENTIFIER),
        ("n", RANDOM.permutation(N) * 10.0 + 500, IDENTIFIER),
        ("n", np.sort(RANDOM.permutation(3 * N)[:N]), IDENTIFIER),
        ("CustomerID", RANDOM.integers(10**12, size=N), IDENTIFIER),
        ("code", [f"AB-{i:04}" for i in range(N)], IDENTIFIER),
        ("mail", [f"user.{i}@example.com" for i in range(N)], IDENTIFIER),
        ("SAMPLEID", np.sort(RANDOM.integers(10**9, size=N)), IDENTIFIER),
        ("id_patient", np.sort(RANDOM.integers(10**9, size=N)), IDENTIFIER),
        ("n", [0, *range(N - 1)], IDENTIFIER),
        ("typed", ["", *RANDOM.normal(size=N - 1).astype(str)], "number"),
        ("day", pd.date_range("2020-01-01", periods=N).astype(str), "date (year, weekday)"),
        ("income", np.sort(RANDOM.integers(10**6, size=N)), "number"),
        ("paid", RANDOM.integers(10**6, size=N), "number"),
        ("age", RANDOM.integers(18, 90, N), "number"),
        ("store_id", RANDOM.integers(4, size=N), "category with 4 levels"),
        ("c", ["Male", "Female"] * 99 + ["male", " Female "], "category with 2 levels"),
        ("c", ["a", "A"] * 100, "category with 2 levels"),
        ("c", ["I do not agree at all", "I agree a great deal"] * 100, "category with 2 levels"),
        ("b", [True, False, None, True] * 50, "boolean"),
        ("d", pd.date_range("2020-01-01", periods=N, freq="5D"), "date (year, month, weekday)"),
        ("d", [datetime.date(2020, 1, 1), datetime.date(2020, 1, 3)] * 100, "date (year)"),
        ("t", pd.to_timedelta(range(N), "h"), "number"),
        ("notes", [" ".join(RANDOM.choice(WORDS, 6)) for _ in range(N)], "free text"),
        (
            "notes",
            ["".join(RANDOM.choice(list("打印机又没有纸了屏幕"), 9)) for _ in range(N)],
            "free text",
        ),
        ("e", [None] * N, "left out: empty"),
    ],
)
def test_kinds(name, values, use):
    model, table = model_with(name, values)
    assert model.columns_[name] == use
    table[name] = None
    assert np.isfinite(model.predict_proba(table)).all()


def test_a_named_identifier_is_used():
    assert model_with("n", range(N), "y ~ . + n")[0].columns_["n"] == "number"


def test_a_sorted_table_does_not_leak_through_its_row_numbers():
    noise = np.random.default_rng(1).normal(size=N)
    table = pd.DataFrame({"Unnamed: 0": range(N), "x": noise, "y": np.repeat(["a", "b"], N // 2)})
    result = fl.cross_validate("y", table, {"lda": fl.SelfTraining()}, n_labeled=50, random_state=0)
    assert result.summary()["mean"][0] > 0.35


def test_a_text_column_carries_the_class():
    generator = np.random.default_rng(2)
    topics = {"printing": ["toner", "jam", "tray"], "access": ["password", "login", "locked"]}
    y = generator.choice(list(topics), N)
    notes = [" ".join([*generator.choice(WORDS, 4), *generator.choice(topics[c], 2)]) for c in y]
    table = pd.DataFrame({"notes": notes, "y": np.where(np.arange(N) < 30, y, None)})
    for estimator in None, fl.LogisticClassifier():
        assert np.mean(fl.fit("y", table, estimator).predict(table) == y) > 0.95


def test_categories_are_matched_by_value():
    model, table = model_with("c", pd.Categorical([1, 2, 3, 2] * 50))
    expected = model.predict_proba(table)
    for same in (
        table["c"].cat.reorder_categories([3, 1, 2]),
        table["c"].astype(float),
        table["c"].astype(str),
    ):
        np.testing.assert_allclose(model.predict_proba(table.assign(c=same)), expected)


def test_a_new_category_counts_for_no_level():
    model, table = model_with("c", ["u", "v"] * 100)
    assert model.predict_proba(table.assign(c="w", x=0.5)[:1])[0] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("values", "message"),
    [([1.5, np.inf] * 100, "'c' holds inf in data row 2"), ([[1], [2]] * 100, "nested values")],
)
def test_unusable_columns(values, message):
    with pytest.raises(fl.InputError, match=message):
        model_with("c", values)


@pytest.mark.parametrize(
    "values", [np.linspace(0, 1, N), np.arange(N), np.linspace(0, 1, N).astype(str)]
)
def test_a_continuous_target(values):
    with pytest.raises(fl.InputError, match="look continuous: 200 distinct"):
        model_with("c", values, "c ~ x")


def test_every_level_of_a_short_table_counts():
    table = pd.DataFrame({"c": [f"level{i}" for i in range(N)] * 5, "y": ["a", "b"] * (5 * N // 2)})
    assert (fl.fit("y", table, "logistic").predict(table) == table["y"]).all()
