import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import load_iris

matplotlib.use("Agg")
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def iris():
    return load_iris(return_X_y=True)


@pytest.fixture
def plants():
    """Iris with R's names, a category, gaps, and a label in every fifth row."""
    X, y = load_iris(return_X_y=True)
    table = pd.DataFrame(X, columns=["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"])
    table["soil"] = np.random.default_rng(0).choice(["clay", "loam", "sand"], len(X))
    table.loc[[3, 60, 110], "Sepal.Width"] = np.nan
    table.loc[[5, 70], "soil"] = None
    names = pd.Series(np.array(["setosa", "versicolor", "virginica"])[y])
    table["Species"] = names.where(table.index % 5 == 0)
    return table
