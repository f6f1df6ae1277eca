"""Free text as numbers: TF-IDF, and its leading directions (latent semantic analysis)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewlabel._core.types import Array, Floats
from fewlabel.tables.kinds import WORD_PATTERN

MAX_WORDS = 30_000
MAX_FITTED_ROWS = 50_000


@dataclass
class WordWeights:
    """A vocabulary, and a weight for each word that falls as the word gets commoner."""

    words: list[str]
    weights: Floats

    @classmethod
    def learn(cls, texts: Array) -> Self:
        """Take the commonest words of those in two or more texts, or in any if there are few."""
        texts = texts[:: len(texts) // MAX_FITTED_ROWS + 1]
        counter = _counter(binary=True)
        if not any(map(counter.build_analyzer(), texts)):
            return cls([], np.zeros(0))
        frequencies = np.asarray(counter.fit_transform(texts).sum(0)).ravel()
        order = np.argsort(-frequencies, kind="stable")[:MAX_WORDS]
        if np.count_nonzero(frequencies > 1) >= 100:
            order = order[frequencies[order] > 1]
        weights = np.log((1 + len(texts)) / (1 + frequencies[order])) + 1
        return cls(counter.get_feature_names_out()[order].tolist(), weights)

    def matrix(self, texts: Array) -> Any:
        """Give a sparse matrix of weighted log counts, with rows of length 1."""
        counts = _counter(vocabulary=self.words or [" "], dtype=float).transform(texts)
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        return normalize(counts, copy=False)


@dataclass
class Topics:
    """The directions in which the texts' word weights vary most."""

    words: WordWeights
    directions: Floats

    @classmethod
    def learn(cls, texts: Array, n_topics: int) -> Self:
        """Find at most `n_topics` directions."""
        words = WordWeights.learn(texts)
        matrix = words.matrix(texts[:: len(texts) // MAX_FITTED_ROWS + 1])
        directions = randomized_svd(matrix, min(n_topics, *matrix.shape), random_state=0)[2]
        return cls(words, np.ascontiguousarray(directions.T))

    def matrix(self, texts: Array) -> Floats:
        """Give each text's place along the directions."""
        return np.asarray(self.words.matrix(texts) @ self.directions)


def _counter(**options: Any) -> Any:
    return CountVectorizer(token_pattern=WORD_PATTERN, strip_accents="unicode", **options)
