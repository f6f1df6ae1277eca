"""Reading and typing a large CSV, against `pandas.read_csv`.

Run: python benchmarks/reading.py [ROWS] [FOLDER]

The clean table has 20 columns of fractions, 6 of integers, 3 categories and a target that is
mostly blank. The messy file is that table as a European spreadsheet saves it: Windows-1252,
semicolons, decimal commas, CRLF, title rows, empty rows, several spellings of a blank, spaces
around labels, and a column each of amounts in euros and of percentages. pandas is told its
dialect, and leaves those last two columns as text. FOLDER keeps the files between runs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import HEADER, race

from fewlabel.tables.files import read_table


def make_table(n_rows):
    rng = np.random.default_rng(0)
    columns = {f"x{j}": rng.normal(size=n_rows).round(4) for j in range(18)}
    columns["price"] = rng.lognormal(7, 1, n_rows).round(2)
    columns["share"] = rng.integers(0, 1000, n_rows) / 10
    columns |= {f"n{j}": rng.integers(0, 10 ** (j + 1), n_rows) for j in range(6)}
    columns |= {f"c{j}": rng.choice(["Köln", "Lyon", "Porto", "Oslo"], n_rows) for j in range(3)}
    columns["target"] = rng.choice(["oak", "elm", None], n_rows, p=[0.01, 0.01, 0.98])
    columns["x0"][::50] = np.nan
    return pd.DataFrame(columns)


def write_messy(table, path):
    swap = str.maketrans(",.", ".,")
    messy = table.assign(
        price=[f"{price:,.2f} €".translate(swap) for price in table["price"]],
        share=[f"{share:.1f}%".translate(swap) for share in table["share"]],
        target=(" " + table["target"] + " ").fillna("?"),
    )
    style = {"sep": ";", "decimal": ",", "na_rep": "N/A", "lineterminator": "\r\n", "index": False}
    empty = ";" * (table.shape[1] - 1) + "\r\n"
    with open(path, "w", encoding="cp1252", newline="") as file:
        file.write("Survey" + empty + empty)
        for start in range(0, len(messy), 100_000):
            messy[start : start + 100_000].to_csv(file, header=start == 0, **style)
            file.write(empty)


def main(n_rows, folder):
    table = make_table(n_rows)
    clean, messy = (Path(folder, f"{name}-{n_rows}.csv") for name in ("clean", "messy"))
    if not messy.exists():
        table.to_csv(clean, index=False)
        write_messy(table, messy)

    def agreement(ours, _):
        pd.testing.assert_frame_equal(ours, table, check_dtype=False, rtol=1e-12)
        return "ours equals the table"

    dialect = {"sep": ";", "decimal": ",", "encoding": "cp1252", "skiprows": 2, "na_values": "?"}
    print(HEADER)
    for name, path, options, limit in (("clean", clean, {}, 1.2), ("messy", messy, dialect, 2)):
        race(
            f"{name} CSV, {n_rows:,} x 30",
            lambda path=path: read_table(path, "target"),
            lambda path=path, options=options: pd.read_csv(path, **options),
            agreement,
            goal=round(1 / limit, 2),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, (sys.argv[2:] or [scratch])[0])
