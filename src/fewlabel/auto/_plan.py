"""Which members are fitted, on which views, and how much each is trusted before any label."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fewlabel.auto import _kernel_members as kernels
from fewlabel.auto import _supervised_members as supervised
from fewlabel.auto._members import Family, Lesson
from fewlabel.auto._relevance_members import weighted_families
from fewlabel.auto._views import Geometry

_NOT_WORTH_FITTING = 0.35


class Job(NamedTuple):
    """One way to fit members. `all_labels` says that it is cheap enough to use every label."""

    fit: Callable[[Any, Lesson], list[Family]]
    view: str
    prior: float
    all_labels: bool = False

    def name(self, member: str) -> str:
        """Name a member for the user."""
        own_columns = self.view in ("all columns", "robust columns", "tree columns")
        return member if own_columns else f"{member} ({self.view.removesuffix(' columns')} view)"


def plan(geometry: Geometry, n_classes: int, categorical_share: float) -> list[Job]:
    """List the jobs, slowest first. `categorical_share` is the share of columns of that kind."""
    present, main = list(geometry.axes), geometry.main
    if present == ["standard"]:
        return [Job(supervised.share_families, "all columns", 1.0)]
    # Categories make clusters and islands of their own, which seldom follow the classes.
    trust = 1 / (1 + 30 * categorical_share)
    # Many classes tend to be kinds of thing, each on its own manifold but not one to a cluster.
    graphs, clusters = (trust, trust) if n_classes == 2 else (2 * trust, 0.3 * trust)
    raw, ranked = ("raw", "ranked") if "raw" in present else (main, main)
    others = [view for view in present if view in ("ranked", "sparse") and view != raw]

    jobs = [
        Job(partial(supervised.forest_families, kind="bagged trees"), "tree columns", 2, True),
        Job(partial(supervised.forest_families, kind="random forest"), "tree columns", 2, True),
        Job(partial(supervised.forest_families, kind="extra trees"), "tree columns", 1, True),
        Job(supervised.logistic_families, "all columns", 1.5, True),
        Job(partial(weighted_families, weighting="relevant"), "robust columns", 2),
        Job(partial(weighted_families, weighting="few"), "robust columns", 2),
        Job(partial(weighted_families, weighting="all"), "robust columns", 2),
        Job(partial(kernels.graph_families, sizes=(3, 7), leak=0.002), raw, 2 * graphs),
        *(
            Job(partial(kernels.graph_families, sizes=(7,), leak=0.01), view, 1.5 * graphs)
            for view in ["whitened", "smooth", "denoised"]
        ),
        *(
            Job(
                partial(kernels.graph_families, sizes=(7,), leak=0.01), view, max(1.5 * graphs, 0.5)
            )
            for view in others
        ),
        Job(partial(kernels.cluster_families, mixture=False), "denoised", 1.5 * clusters),
        Job(partial(kernels.cluster_families, mixture=True), ranked, 1.5 * clusters),
        *(
            Job(kernels.gaussian_families, view, 0.6)
            for view in [*present, "whitened", "angular", "smooth", "denoised"]
        ),
        *(Job(kernels.linear_families, f"{view} columns", 0.6) for view in present),
        *(Job(kernels.linear_families, view, 0.6) for view in ["whitened", "angular", "denoised"]),
        Job(kernels.axis_families, main, 0.6 * trust),
    ]
    return [job for job in jobs if job.prior >= _NOT_WORTH_FITTING]
