"""Reads data sets that ship with R's packages (Debian: r-cran-mlbench, r-cran-modeldata)."""

import io
import shutil
import subprocess

import pandas as pd

_EXPORT = """
given <- commandArgs(TRUE)
data(list = given[1], package = given[2])
table <- get(given[3])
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


def r_table(name, package="mlbench", part=None):
    """Give a data set, such as "Satellite", as a frame. R's factors become categories."""
    printed = rscript("-e", _EXPORT.strip().replace("\n", ";"), name, package, part or name)
    flags, _, text = printed.partition("\n")
    kinds = {i: "category" for i, flag in enumerate(flags.split()) if flag == "1"}
    return pd.read_csv(io.StringIO(text), dtype=kinds, keep_default_na=False, na_values=[""])
