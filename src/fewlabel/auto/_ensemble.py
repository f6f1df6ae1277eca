"""Fits the members on a core of the rows, mixes them, and scores any rows in blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel._core.types import Array, Codes, Floats, Rows
from fewlabel._numerics.threads import in_threads, run_in_threads
from fewlabel.auto import _kernel_members as kernels
from fewlabel.auto import _supervised_members as supervised
from fewlabel.auto._input import Cells, Reader
from fewlabel.auto._members import Family, Lesson
from fewlabel.auto._mixing import Mixture
from fewlabel.auto._views import Geometry, Views

MAX_KERNEL_LABELS = 1000
_BLOCK_ROWS = 1920


@dataclass
class Ensemble:
    """A fitted model. Each of `scorers` is a view's name, a scorer and its members in use."""

    reader: Reader
    geometry: Geometry
    scorers: list[tuple[str, Any, Rows]]
    mixture: Mixture

    def probabilities(self, cells: Cells) -> Floats:
        """Give each row's probability of each class."""
        n = cells.numbers.shape[0]
        result = np.empty((n, self.mixture.offsets.shape[1]))

        def score(first: int) -> None:
            rows = np.arange(first, min(first + _BLOCK_ROWS, n))
            views = Views(self.geometry, self.reader.read(cells, rows))
            scores = [scorer.scores(views[view])[:, used] for view, scorer, used in self.scorers]
            result[rows] = self.mixture.probabilities(_stacked(scores))

        run_in_threads(score, range(0, n, _BLOCK_ROWS))
        return result


def fit_ensemble(
    cells: Cells, codes: Codes, random: np.random.Generator
) -> tuple[Ensemble, dict[str, float], Floats]:
    """Give the model, its members' weights, and its left-out probabilities."""
    labeled = np.flatnonzero(codes >= 0)
    counts = np.bincount(codes[labeled])
    taught = _taught(codes[labeled], random)
    core = _core(len(codes), labeled[taught], random)
    reader = Reader.learn(cells, core)
    views = Geometry.learn(reader.read(cells, core), random)
    lesson = Lesson(core.searchsorted(labeled[taught]), np.eye(len(counts))[codes[labeled[taught]]])
    all_labeled = Views(views.geometry, reader.read(cells, labeled))
    jobs = _jobs(views, lesson, all_labeled, codes[labeled], taught, random)
    families = [family for found in in_threads(lambda job: job(), jobs) for family in found]

    left_out = _stacked([family.left_out for family in families])
    others = np.setdiff1d(np.arange(len(core)), lesson.rows)
    others = random.permutation(others)[:300] if len(others) else lesson.rows
    probe = _stacked([family.scorer.scores(views[family.view][others]) for family in families])
    sizes = np.sqrt((probe**2).mean((1, 2)))
    # Without its one label a class is unknown, so such a row says nothing about the members.
    scored = counts[codes[labeled[taught]]] > 1
    priors = np.array([family.prior for family in families for _ in family.names])
    mixture = Mixture.learn(
        left_out[:, :, scored], codes[labeled[taught]][scored], sizes, priors, counts
    )
    left_out_proba = np.full((len(labeled), len(counts)), np.nan)
    left_out_proba[taught[scored]] = mixture.probabilities(left_out[:, :, scored])

    names = [name for family in families for name in family.names]
    order = np.argsort(-mixture.weights, kind="stable")
    weights = {names[i]: float(mixture.weights[i]) for i in order if mixture.weights[i]}
    used = np.split(mixture.weights > 0, np.cumsum([len(family.names) for family in families]))
    scorers = [
        (family.view, family.scorer, np.flatnonzero(members))
        for family, members in zip(families, used, strict=False)
        if members.any()
    ]
    ensemble = Ensemble(reader, views.geometry, scorers, mixture.select(mixture.weights > 0))
    return ensemble, weights, left_out_proba


def _jobs(
    views: Views, lesson: Lesson, labeled: Views, codes: Codes, taught: Rows,
    random: np.random.Generator,
) -> list[Callable[[], list[Family]]]:  # fmt: skip
    seed, n_classes = int(random.integers(2**31)), lesson.targets.shape[1]

    def rng() -> np.random.Generator:
        return np.random.default_rng(seed)

    def space(view: str) -> Callable[[], list[Family]]:
        Z = views[view]
        return lambda: [
            kernels.linear_family(f"linear, {view}", view, Z, lesson),
            kernels.gaussian_family(view, Z, lesson, rng()),
            *kernels.graph_families(view, Z, lesson),
        ]

    def axes() -> list[Family]:
        Z = views["main"]
        sizes = sorted({min(q, Z.shape[1]) for q in (n_classes - 1, 2 * n_classes, 4 * n_classes)})
        return [kernels.linear_family(f"linear, {q} axes", "main", Z[:, :q], lesson) for q in sizes]

    def plain() -> list[Family]:
        Z = labeled["columns"]
        found = [
            supervised.forest_family("columns", Z, codes, seed, extra=False),
            supervised.forest_family("columns", Z, codes, seed + 1, extra=True),
            supervised.logistic_family("columns", Z, codes, seed),
        ]
        return [family._replace(left_out=family.left_out[taught]) for family in found]

    ranked = "ranked" if "ranked" in views.geometry.axes else "main"
    return [
        plain,
        lambda: kernels.cluster_families(
            "denoised", views["denoised"], lesson, rng(), mixture=False
        ),
        lambda: kernels.cluster_families(ranked, views[ranked], lesson, rng(), mixture=True),
        *map(space, views.geometry.spaces),
        axes,
    ]


def _taught(codes: Codes, random: np.random.Generator) -> Rows:
    """Choose the labels that kernels learn from: a sample, with at least two of each class."""
    if len(codes) <= MAX_KERNEL_LABELS:
        return np.arange(len(codes))
    order = random.permutation(len(codes))
    by_class = order[np.argsort(codes[order], kind="stable")]
    place = np.arange(len(codes)) - codes[by_class].searchsorted(codes[by_class])
    return np.union1d(order[:MAX_KERNEL_LABELS], by_class[place < 2])


def _core(n_rows: int, taught: Rows, random: np.random.Generator) -> Rows:
    """Choose the rows that shape the views and the graphs."""
    size = int(np.interp(n_rows, [20_000, 50_000], [20_000, 8_000]))
    size = min(size, max(4_000_000 // len(taught), 4_000))
    if n_rows <= size:
        return np.arange(n_rows)
    return np.union1d(taught, random.choice(n_rows, size, replace=False))


def _stacked(scores: list[Array]) -> Floats:
    """Join families' scores, by member, class and row: sums over classes then run in vectors."""
    shape = (sum(part.shape[1] for part in scores), scores[0].shape[2], len(scores[0]))
    return np.concatenate([part.transpose(1, 2, 0) for part in scores], out=np.empty(shape))
