"""The target column: text or integers, with stray spellings merged."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError, counted, listed, shown
from fewlabel.tables.files.cells import BLANK_WORDS, TextColumn, among, quoted
from fewlabel.tables.files.header import folded, plain

# pandas writes integer labels with blanks as 2.0.
_INTEGER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0{0,2})?")


def drop_blank_words(column: TextColumn, not_blank: Collection[str]) -> None:
    """Make words such as NA blank, with a warning if blanks are also written another way."""
    blank = among(column.values, BLANK_WORDS.difference(not_blank))
    words = sorted(set(column.values[blank]))
    doubtful = len(words) > 1 or (words and (column.codes < 0).any())
    column.drop(blank)
    if doubtful and not all(map(_INTEGER.fullmatch, column.values)):
        warnings.warn(
            f"Column {shown(column.name)} has blanks of several kinds, and {listed(words)} was "
            f"read as one. Pass not_blank={quoted(words[0])} if it is a class, or "
            f"blanks={quoted(words[0])} if it is not.",
            stacklevel=2,
        )


def keep_blank_words(column: TextColumn, not_blank: Collection[str]) -> None:
    """Leave words such as NA as classes, with a warning if no label is then blank."""
    words = column.values[among(column.values, BLANK_WORDS.difference(not_blank))]
    if len(words) and (column.codes >= 0).all():
        warnings.warn(
            f"Column {shown(column.name)} has no nulls, and {shown(words[0])} was read as a class. "
            f"Pass blanks={quoted(words[0])} if it means a blank, or "
            f"not_blank={quoted(words[0])} if it does not.",
            stacklevel=2,
        )


def integer_labels(column: TextColumn) -> "pd.Series[Any] | None":
    """Give the labels as nullable integers, if every one is an integer."""
    matches = [_INTEGER.fullmatch(value) for value in column.values]
    if not matches or not all(matches):
        return None
    integers = np.array([int(match[1]) for match in matches if match], np.int64)
    return pd.Series(pd.arrays.IntegerArray(column.spread(integers, 0), column.codes < 0))


def merge_lookalikes(column: TextColumn) -> list[str]:
    """Give labels that differ only by Unicode form or spaces their commonest spelling."""
    merged = {
        other: usual for (usual, _), *others in _variants(column, plain) for other, _ in others
    }
    _respell(column, merged)
    return [
        f"Read the label {other!a:.80} as {usual!a:.80}, which differs only in spaces or in how "
        "its letters are encoded."
        for other, usual in merged.items()
    ]


def merge_spellings(column: TextColumn, merge_all: bool) -> list[str]:
    """Give labels that differ only by letter case their commonest spelling, and say so."""
    notes, merged = [], {}
    for (usual, n_usual), *others in _variants(column, folded):
        for other, count in others:
            rare = 10 * count <= n_usual or (count <= 2 and 3 * count <= n_usual)
            if not (merge_all or rare):
                raise InputError(
                    f"{column.first(column.values == other)[1]} ({counted(count, 'row')}) and "
                    f"also {shown(usual)} ({counted(n_usual, 'row')}), which differ only by "
                    'letter case. Pass label_case="keep" if they are different classes, or '
                    'label_case="merge" if they are one.'
                )
            merged[other] = usual
            notes.append(
                f"Read the label {shown(other)} ({counted(count, 'row')}) as {shown(usual)}."
                + ("" if merge_all else ' Pass label_case="keep" if it is a class of its own.')
            )
    _respell(column, merged)
    return notes


def _variants(column: TextColumn, key: Callable[[str], str]) -> list[list[tuple[str, int]]]:
    """Group the labels by a key, each with its number of rows and the commonest first."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, count in zip(column.values, column.counts.tolist(), strict=True):
        groups[key(value)][value] += count
    return [spellings.most_common() for spellings in groups.values() if len(spellings) > 1]


def _respell(column: TextColumn, merged: dict[str, str]) -> None:
    if merged:
        column.respell(np.array([merged.get(value, value) for value in column.values], object))
