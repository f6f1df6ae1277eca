"""Tables larger than memory, as Dask DataFrames. The modules here need the `dask` extra."""

import importlib.util
import os
from typing import Any

import narwhals.stable.v2 as nw

from fewlabel._core.errors import InputError, shown


def is_folder(data: Any) -> bool:
    """Say whether this is a folder's path."""
    return isinstance(data, str | os.PathLike) and os.path.isdir(os.path.expanduser(data))


def require_dask(need: str) -> None:
    """Say what to install if Dask is missing."""
    if not all(map(importlib.util.find_spec, ["dask", "distributed", "pyarrow"])):
        raise InputError(f"{need} needs Dask. Install it with: pip install 'fewlabel[dask]'")


def partitioned(data: Any) -> Any:
    """Give a Dask DataFrame for one, or for a folder of Parquet files; None for anything else."""
    if not is_folder(data):
        return data if nw.dependencies.is_dask_dataframe(data) else None
    require_dask(f"{shown(os.fspath(data))} is a folder, and reading one")
    from fewlabel.distributed.folders import read_folder

    return read_folder(data)
