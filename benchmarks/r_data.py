"""Reads data sets that ship with R's mlbench package (Debian: r-cran-mlbench)."""

import io
import shutil
import subprocess

import pandas as pd

_EXPORT = """
name <- commandArgs(TRUE)[1]
data(list = name, package = "mlbench")
table <- get(name)
cat(as.integer(sapply(table, is.factor)), "\\n")
write.csv(table, stdout(), row.names = FALSE, na = "")
"""


def rscript(*arguments):
    """Run Rscript and give what it prints."""
    if shutil.which("Rscript") is None:
        raise SystemExit("This benchmark needs R. On Debian: apt install r-cran-{rpart,mlbench}")
    done = subprocess.run(["Rscript", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"Rscript failed:\n{done.stderr}")
    return done.stdout


def mlbench(name):
    """Give a data set, such as "Satellite", as a frame. R's factors become categories."""
    flags, _, text = rscript("-e", _EXPORT.strip().replace("\n", ";"), name).partition("\n")
    kinds = {i: "category" for i, flag in enumerate(flags.split()) if flag == "1"}
    return pd.read_csv(io.StringIO(text), dtype=kinds, keep_default_na=False, na_values=[""])
