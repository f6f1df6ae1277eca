"""Co-training's views: sets of columns, named by the user or drawn at random."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from fewlabel._core.errors import InputError, shown, suggestion
from fewlabel._core.params import check_integer
from fewlabel._core.types import Rows


def check_views(views: Any) -> None:
    """Require None, or two or more sets of columns."""
    if views is not None and not (
        isinstance(views, list | tuple) and len(views) > 1 and all(map(np.size, views))
    ):
        raise InputError(
            f"views={shown(views)} is not allowed. Give two or more lists of columns, such as "
            '[["height", "weight"], ["colour"]].'
        )


def with_columns(X: Any) -> Any:
    """Give X in a form whose columns can be picked."""
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(getattr(X, "shape", ())) != 2:
        raise InputError(
            "Co-training divides the columns, so X must be a matrix or a table. Reshape your "
            "data, or put texts in a frame with a column for each view."
        )
    return X


def random_views(n_columns: int, n_views: int, generator: np.random.Generator) -> list[Rows]:
    """Halve the columns at random, as often as needed. A lone column is in every view."""
    views: list[Rows] = []
    while len(views) < n_views:
        order = generator.permutation(n_columns)
        views += np.array_split(order, 2) if n_columns > 1 else [order]
    return [np.sort(view) for view in views[:n_views]]


def named_views(views: Any, X: Any) -> list[Rows]:
    """Give the positions of each view's columns."""
    names = [str(name) for name in getattr(X, "columns", ())]

    def positions(column: Any) -> list[int]:
        if not isinstance(column, str):
            return [check_integer("views", column, 0, X.shape[1] - 1)]
        if column in names:
            return [names.index(column)]
        # Table functions name a column's features "colour=red" and "note (topic 1)".
        starts = f"{column}=", f"{column} ("
        if made := [at for at, name in enumerate(names) if name.startswith(starts)]:
            return made
        remedy = suggestion(column, names) if names else "Pass a frame, or give positions."
        raise InputError(f"views names {shown(column)}, but X has no such column. {remedy}")

    listed = (view if np.ndim(view) else [view] for view in views)
    return [np.unique([at for column in view for at in positions(column)]) for view in listed]


def view_of(X: Any, columns: Rows, learner: Any) -> Any:
    """Give some columns, joined into one text a row if that is what the learner reads."""
    view: Any
    if isinstance(X, np.ndarray):
        view = X.take(columns, axis=1)
    else:
        view = X.iloc[:, columns] if isinstance(X, pd.DataFrame) else X[:, columns.tolist()]
    if isinstance(learner, Pipeline) and hasattr(learner.steps[0][1], "build_analyzer"):
        return [" ".join(map(str, row[pd.notna(row)])) for row in np.asarray(view, object)]
    return view
