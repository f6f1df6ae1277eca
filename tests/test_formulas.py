"""Formulas, and the features that they give."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewlabel as fl
from fewlabel.tables.features import Features
from fewlabel.tables.formula import parse_formula

TABLE = pd.DataFrame(
    {
        "y": ["p", "q", None],
        "a": [1.0, 2, 4],
        "b.c": [3.0, np.nan, 5],
        "my col": [1.5, 0, 1],
        "1": [7.0, 8, 7],
        "class": ["u", "v", "u"],
    }
)


def features(formula, table=TABLE):
    return Features.learn(parse_formula(formula, list(table)), table).compute(table)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("y", ["a", "b.c", "my col", "1", "class"]),
        ("y ~ .", ["a", "b.c", "my col", "1", "class"]),
        ("Y~. - `1` - class - A", ["b.c", "my col"]),
        ("y ~ . - y - `my col` - 1", ["a", "b.c", "1", "class"]),
        ("my col ~ a", ["a"]),
        ("y ~ a * b.c + 0", ["a", "b.c", "a:b.c"]),
        ("y ~ (a + b.c)^2", ["a", "a:b.c", "b.c"]),
        ("y ~ log(b.c) + np.sqrt(`my col`)", ["log(b.c)", "sqrt(my col)"]),
        ("y ~ a:class", ["a:class=u", "a:class=v"]),
    ],
)
def test_terms(formula, names):
    assert list(features(formula)) == names


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(a^2 + 1)", [2, 5, 17]),
        ("I(2^(a - 1))", [1, 2, 8]),
        ("I(-a / 1e1)", [-0.1, -0.2, -0.4]),
        ("a:b.c", [3, np.nan, 20]),
        ("log2(a)", [0, 1, 2]),
    ],
)
def test_arithmetic(term, expected):
    np.testing.assert_allclose(features(f"y ~ {term}").iloc[:, 0], expected)


def test_a_formula_overrides_a_columns_kind():
    result = features("y ~ C(a) + text(class) + factor(`1`):class")
    assert result["a"].cat.categories.tolist() == ["1", "2", "4"]
    assert result["class"].dtype == object
    assert result["1:class"].tolist() == ["7:u", "8:v", "7:u"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("yy ~ .", "Column 'yy' is not in the table. Did you mean 'y'"),
        ("y ~ . - clas", "Did you mean 'class'"),
        ("~ a", "names no target"),
        ("y ~ a +", "cannot be read"),
        ("y ~ a | b.c", "cannot be read"),
        ("y ~ 1", "no column to predict"),
        ("y ~ a + y", "to predict itself"),
        ("y ~ eval(a)", "'eval'"),
        ("y ~ log(`my col`)", r"log\(my col\) has no finite value in data row 2"),
        ("y ~ log(class)", "holds 'u' in data row 1"),
        ("y ~ .^12", "more than 100,000 terms"),
        ("y ~ " + "*".join("a" * 40), "more than 100,000 terms"),
        ("y ~ I(9**9**9**9 * a)", "no finite value"),
    ],
)
def test_mistakes(formula, message):
    with pytest.raises(fl.InputError, match=message):
        features(formula)


def test_nothing_is_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for formula in f"y ~ {code}", f"y ~ I({code})", f"y ~ {{{code}}}":
        with pytest.raises(fl.InputError):
            features(formula)
    names = [code, f"a` + {code} + `a"]
    table = TABLE[["y"]].assign(**dict.fromkeys(names, 1.0))
    assert list(features("y ~ .", table)) == names
    assert not list(tmp_path.iterdir())


def test_a_long_sum_is_fine():
    table = pd.DataFrame(np.ones((2, 1501))).add_prefix("x")
    assert features("x0 ~ " + " + ".join(table.columns[1:]), table).shape == (2, 1500)


PIECES = [*"a.+-*:/^()`~ 012{}[],'", "b.c", "class", "log(", "I(", "C(", "text(", "**", "%in%"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=9))
def test_any_formula_gives_features_or_a_clear_error(pieces):
    with contextlib.suppress(fl.InputError):
        assert len(features("y ~ " + "".join(pieces))) == len(TABLE)
