"""The rule for unlabelled rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewlabel as fl
from fewlabel._core.labels import Marker, codes_among, encode_labels


@pytest.mark.parametrize(
    ("y", "unlabeled", "classes", "codes"),
    [
        ([-1, 1, 1], Marker.SCIKIT_LEARN, [-1, 1], [0, 1, 1]),
        ([-1, 1, 1], "auto", [-1, 1], [0, 1, 1]),
        ([-1, 0, 1], Marker.SCIKIT_LEARN, [0, 1], [-1, 0, 1]),
        (np.array([-1.0, 0, 1]), Marker.SCIKIT_LEARN, [0, 1], [-1, 0, 1]),
        (np.array(["-1", "a", "b"]), Marker.SCIKIT_LEARN, ["a", "b"], [-1, 0, 1]),
        ([-1, 0, 1, None], Marker.SCIKIT_LEARN, [-1, 0, 1], [0, 1, 2, -1]),
        (["-1", "a", "b", " "], "auto", ["-1", "a", "b"], [0, 1, 2, -1]),
        ([-1, 0, 1], None, [-1, 0, 1], [0, 1, 2]),
        ([-1, 0, 1, None], -1, [0, 1], [-1, 0, 1, -1]),
        ([99.0, 0, 1], "99", [0, 1], [-1, 0, 1]),
        (["None", "no", "0", "nan"], None, ["0", "None", "nan", "no"], [1, 3, 0, 2]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), None, [1, 3], [0, -1, 1]),
        (np.array([100, -100, 100], np.int8), None, [-100, 100], [1, 0, 1]),
    ],
)
def test_the_rule(y, unlabeled, classes, codes):
    labels = encode_labels(y, unlabeled)
    assert (labels.classes.tolist(), labels.codes.tolist()) == (classes, codes)


def test_an_ambiguous_minus_one_is_asked_about():
    with pytest.raises(fl.InputError, match=r"unlabeled=-1 .* unlabeled=None"):
        encode_labels([-1, 0, 1], "auto")


@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda y: pd.Series(y, dtype="Int64"),
        pd.Categorical,
        pl.Series,
        lambda y: pa.chunked_array([y]),
    ],
)
def test_integers_with_blanks_stay_integers(container):
    assert encode_labels(container([2, None, 7])).classes.dtype.kind == "i"


@given(st.lists(st.none() | st.integers(-(2**62), 2**62) | st.integers(-2, 3), min_size=1))
def test_codes_give_the_labels_back(y):
    classes, codes = encode_labels(y)
    assert classes.tolist() == sorted(set(y) - {None})
    assert [classes[code] if code >= 0 else None for code in codes] == y
    if len(classes):
        assert codes_among(classes, y).tolist() == codes.tolist()


def test_a_supervised_class_takes_minus_one_as_a_class():
    model = fl.NearestMeanClassifier().fit([[0], [1], [2]], [-1, 0, 1])
    assert model.score([[0], [2]], [-1, -1]) == 0.5
