"""Turns a frame of features into what a learner takes: gaps filled, categories spread out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.threads import chunks, run_in_threads
from fewlabel.tables.features import unused_name
from fewlabel.tables.text import Topics

MAX_LEVELS = 64
N_TOPICS = 50


class Abilities(NamedTuple):
    """What a learner handles by itself, and so should get untouched."""

    gaps: bool = False
    categories: bool = False
    text: bool = False


@dataclass
class Indicators:
    """One 0/1 column for each common level, and one for gaps if there were any.

    Of two levels only the second gets a column. A level that is rare or new gets the columns'
    means, so that it counts for no level in particular.
    """

    levels: list[str]
    marks_gaps: bool
    means: Floats

    @classmethod
    def learn(cls, column: "pd.Series[Any]", limit: int = MAX_LEVELS) -> Self:
        """Choose the `limit` commonest levels."""
        counts = np.bincount(
            column.cat.codes.astype(int) + 1, minlength=len(column.cat.categories) + 1
        )
        common = np.sort(np.argsort(-counts[1:], kind="stable")[:limit])
        common = common[counts[1:][common] > 0]
        marks_gaps = bool(counts[0]) or len(common) == 0
        kept = np.append(counts[1:][common], counts[:1] if marks_gaps else [])
        return cls(column.cat.categories[common].tolist(), marks_gaps, kept / kept.sum())

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        names = [*self.levels, "(blank)"] if self.marks_gaps else self.levels
        return names[len(names) == 2 :]

    def matrix(self, column: "pd.Series[Any]") -> Floats:
        """Give the columns."""
        size = len(self.means)
        places = pd.Index(self.levels, dtype=object).get_indexer(column.cat.categories)
        places = np.append(places, size - 1 if self.marks_gaps else -1)
        table = np.vstack([np.eye(size), self.means])[:, int(size == 2) :]
        return table.take(places.take(column.cat.codes.to_numpy()), axis=0)


@dataclass
class Encoder:
    """One step for each feature: a number that fills gaps, `Indicators`, `Topics` or None."""

    steps: dict[str, float | Indicators | Topics | None]

    @classmethod
    def learn(cls, features: pd.DataFrame, abilities: Abilities) -> Self:
        """Learn the steps from the training rows, labelled or not."""
        steps: dict[str, float | Indicators | Topics | None] = {}
        # Each level is a dense column, so a long table can afford fewer.
        limit = min(max(10_000_000 // max(len(features), 1), MAX_LEVELS), 500)
        for name in features.columns:
            column = features[name]
            if isinstance(column.dtype, pd.CategoricalDtype):
                steps[name] = None if abilities.categories else Indicators.learn(column, limit)
            elif column.dtype == object:
                steps[name] = None if abilities.text else Topics.learn(column.to_numpy(), N_TOPICS)
            else:
                steps[name] = None if abilities.gaps else median(column.to_numpy())
        return cls(steps)

    def encode(self, features: pd.DataFrame) -> pd.DataFrame:
        """Give the encoded frame. If it is all numbers, they lie row by row in one block."""
        blocks = list(self._blocks(features))
        names: dict[str, None] = {}
        for name in (name for block_names, _ in blocks for name in block_names):
            names[unused_name(name, names)] = None
        if all(isinstance(block, np.ndarray) for _, block in blocks):
            matrix = _side_by_side([block for _, block in blocks])
            return pd.DataFrame(matrix, features.index, list(names), copy=False)
        columns = [c for _, b in blocks for c in (b.T if isinstance(b, np.ndarray) else [b])]
        encoded = pd.DataFrame(dict(zip(names, columns, strict=True)), features.index, copy=False)
        encoded.attrs[TEXT_COLUMNS] = [name for name in names if encoded[name].dtype == object]
        return encoded

    def _blocks(self, features: pd.DataFrame) -> Iterator[tuple[list[str], Any]]:
        for name, step in self.steps.items():
            column = features[name]
            if isinstance(step, Indicators):
                yield [f"{name}={level}" for level in step.names], step.matrix(column)
            elif isinstance(step, Topics):
                matrix = step.matrix(column.to_numpy())
                yield [f"{name} (topic {i + 1})" for i in range(matrix.shape[1])], matrix
            elif column.dtype != float:
                yield [name], column
            else:
                numbers = column.to_numpy()
                if step is not None and (gaps := np.isnan(numbers)).any():
                    numbers = np.where(gaps, step, numbers)
                yield [name], numbers[:, None]


TEXT_COLUMNS = "fewlabel.text"
"""The key, in an encoded frame's `attrs`, of the columns that are known to be free text."""


def median(numbers: Floats) -> float:
    """The median of the numbers present (of an even sample, if there are very many), or 0."""
    present = numbers[~np.isnan(numbers)]
    return float(np.median(present[:: len(present) // 100_000 + 1])) if len(present) else 0.0


def _side_by_side(blocks: list[Array]) -> Floats:
    matrix = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)))

    def fill(part: slice) -> None:
        np.concatenate([block[part] for block in blocks], axis=1, out=matrix[part])

    # Writing whole columns would sweep the matrix through the cache once for each.
    run_in_threads(fill, chunks(len(matrix), 8 * matrix.shape[1]))
    return matrix
