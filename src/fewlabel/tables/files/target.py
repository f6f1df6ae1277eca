"""The target column: text or integers, with stray spellings merged."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError, counted, shown
from fewlabel.tables.files.cells import TextColumn

# pandas writes integer labels with blanks as 2.0.
_INTEGER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0{0,2})?")


def integer_labels(column: TextColumn) -> "pd.Series[Any] | None":
    """Give the labels as nullable integers, if every one is an integer."""
    matches = [_INTEGER.fullmatch(value) for value in column.values]
    if not matches or not all(matches):
        return None
    integers = np.array([int(match[1]) for match in matches if match], np.int64)
    return pd.Series(pd.arrays.IntegerArray(column.spread(integers, 0), column.codes < 0))


def merge_spellings(column: TextColumn, merge_all: bool) -> list[str]:
    """Give labels that differ only by letter case their commonest spelling, and say so."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, count in zip(column.values, column.counts.tolist(), strict=True):
        groups[value.casefold()][value] += count
    notes, merged = [], {}
    for spellings in groups.values():
        (usual, n_usual), *others = spellings.most_common()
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
    if merged:
        column.respell(np.array([merged.get(value, value) for value in column.values], object))
    return notes
