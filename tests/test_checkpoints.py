"""Experiments go on after a break, and only with their own checkpoint."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_iris
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import fewlabel as fl
from fewlabel.cli import main
from fewlabel.evaluation import checkpoint
from fewlabel.evaluation.fingerprint import fingerprint

X, Y = load_iris(return_X_y=True)
PAIR = {"LDA": fl.LinearDiscriminantClassifier(), "Self": fl.SelfTraining(threshold=0.8)}
SCRIPT = """
import os, resource, signal, sys
import fewlabel as fl
from sklearn.datasets import load_iris
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB

def learner(X, y, X_u, y_u):
    with open("fits", "a") as file:
        file.write(".")
    if os.path.getsize("fits") == 8 and os.environ["BREAK"].startswith("SIG"):
        os.kill(os.getpid(), getattr(signal, os.environ["BREAK"]))
    return GaussianNB().fit(X, y)

signal.signal(signal.SIGINT, signal.default_int_handler)
if os.environ["BREAK"] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
result = fl.cross_validate(
    *load_iris(return_X_y=True), {"f": learner, "NB": GaussianNB()}, repeats=2, time=False,
    measures={"f1": get_scorer("f1_macro"), "e": "error"}, checkpoint="kept",
)
result.results.to_json(sys.stdout, double_precision=15)
"""


def run(path, X=X, y=Y, classifiers=PAIR, **options):
    options = {"k": 3, "time": False, "random_state": 0} | options
    return fl.cross_validate(X, y, classifiers, checkpoint=path, **options)


def assert_same(first, second):
    for name in "results", "splits", "failures", "warnings":
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name))


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGINT", "full"])
def test_a_broken_process_goes_on_without_a_seed(fault, tmp_path):
    def call(fault):
        environment = os.environ | {"BREAK": fault}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    broken = call(fault)
    assert broken.returncode == (1 if fault == "full" else -getattr(signal, fault))
    assert fault != "full" or "Make room" in broken.stderr
    resumed = call("")
    assert len((tmp_path / "fits").read_text()) == 21  # only the broken split is done again
    # The header alone, with its seed, starts an unbroken run.
    (tmp_path / "kept").write_bytes((tmp_path / "kept").read_bytes().splitlines()[0])
    assert resumed.stdout == call("").stdout != ""


def test_any_cut_or_damage_leaves_the_result_the_same(tmp_path):
    path, expected = tmp_path / "kept", run(None)
    assert_same(run(path), expected)
    whole = path.read_bytes()
    for end in range(whole.index(b"\n"), len(whole), 53):
        for content in whole[:end], whole[: end + 1] + b"7" + whole[end + 2 :]:
            path.write_bytes(content)
            assert_same(run(path), expected)


def test_a_function_that_counts_its_calls_goes_on_in_the_same_process(tmp_path):
    calls = []

    def learner(X, y, X_u, y_u):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return GaussianNB().fit(X, y)

    def curve(path):
        options = {"sizes": [2, 8, 999], "repeats": 4, "time": False, "random_state": 0}
        return fl.learning_curve(X, Y, {"f": learner}, checkpoint=path, **options)

    with pytest.raises(KeyboardInterrupt):
        curve(tmp_path)
    resumed = curve(tmp_path)
    assert len(calls) == 9
    assert_same(resumed, curve(None))


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"X": X + np.eye(150, 4)}, "data"),
        ({"y": Y[::-1]}, "data"),
        ({"classifiers": PAIR | {"Self": fl.SelfTraining(threshold=0.81)}}, "classifiers"),
        ({"measures": {"error": "accuracy"}}, "measures"),
        ({"k": 4}, "settings"),
        ({"n_min": 2}, "settings"),
        ({"pre_scale": True}, "settings"),
        ({"random_state": 1}, "settings"),
        ({"random_state": None}, "settings"),
    ],
)
def test_another_experiment_is_refused(change, part, tmp_path):
    run(path := tmp_path / "kept")
    before = path.read_bytes()
    with pytest.raises(fl.InputError, match=f"with other {part}[.]"):
        run(path, **change)
    assert path.read_bytes() == before


def defined(source, name="f"):
    exec(source, space := {"__name__": "study", "GaussianNB": GaussianNB})
    return space[name]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: lambda: n,
        lambda n: defined(f"f = lambda: {n}"),
        lambda n: defined(
            f"c = {{'C': {n}}}\ndef g(): return c\ndef f(): return [g() for _ in 'a']"
        ),
        lambda n: defined(f"class f(GaussianNB):\n def fit(self, X, y): return {n}")(),
        lambda n: defined(f"class f:\n c = {n}")(),
        lambda n: make_pipeline(FunctionTransformer(lambda X, n=n: X), GaussianNB()),
        lambda n: StandardScaler().fit([[0], [n]]),
        lambda n: make_scorer(f1_score, pos_label=n),
        lambda n: fl.SelfTraining(random_state=np.random.default_rng(n)),
        lambda n: sp.csr_array([[0, n]]),
        lambda n: pd.DataFrame({"a": pd.Categorical(["x", None, f"y{n}"])}),
        lambda n: ["text", {"a", n}],
    ],
)
def test_a_fingerprint_follows_the_contents(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_a_passing_fault_is_not_kept(tmp_path):
    def learner(X, y, X_u, y_u):
        if not (tmp_path / "more memory").exists():
            raise MemoryError
        return GaussianNB().fit(X, y)

    with pytest.warns(match="MemoryError"):
        run(tmp_path / "kept", classifiers={"f": learner})
    (tmp_path / "more memory").touch()
    assert run(tmp_path / "kept", classifiers={"f": learner}).failures.empty


def test_other_files_are_left_alone(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv").write_text("a,b\n")
    with pytest.raises(fl.InputError, match="not a checkpoint"):
        run(path)
    assert path.read_text() == "a,b\n"
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "VERSION", 2)
        run(tmp_path / "kept")
    with pytest.raises(fl.InputError, match="later fewlabel"):
        run(tmp_path / "kept")


def test_a_version_1_file_goes_on(tmp_path, plants):
    """The file holds all six splits, so its own times come back."""
    path = shutil.copy(Path(__file__).parent / "fixtures" / "version1.checkpoint", tmp_path)
    before = Path(path).read_bytes()
    data = {"matrix": X, "table": "Species ~ ."}, {"matrix": Y, "table": plants}
    result = run(path, *data, time=True, measures=["error", "f1_macro"])
    assert Path(path).read_bytes() == before
    assert result.results["value"].notna().sum() == 36


def test_the_command(tmp_path, monkeypatch, capsys, plants):
    monkeypatch.chdir(tmp_path)
    plants.to_csv("plants.csv")
    line = ["curve", "plants.csv", "-t", "Species", "-m", "lda", "--time", "--checkpoint", "kept"]
    outputs = [(main(line), capsys.readouterr().out) for _ in range(2)]
    assert outputs[0] == outputs[1]  # even the times
