"""Every cell comes back as it was, and a failed write leaves the old file."""

import datetime
import errno
import gzip
import os
import stat

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewlabel import InputError
from fewlabel.tables.files import (
    TableWriter,
    atomic_write,
    bulk,
    check_destination,
    delimited,
    open_table,
    read_table,
    stream_table,
    write_frame,
    writing,
)

SOURCE = (
    "Title\r\n;code;id;price;size;Y\r\n"
    "1;007;1234567890123456789;1.200,50 €;1,50; Köln \r\n;;;;;\r\n"
    "2;=1+1;5;NA;2;?\r\n3;x;6;3,00 €;;NA\r\n"
)
FILLED = (
    ";code;id;price;size;Y;sure\r\n"
    "1;007;1234567890123456789;1.200,50 €;1,50; Köln ;\r\n"
    "2;=1+1;5;NA;2;Köln;0,75\r\n3;x;6;3,00 €;;NA;0,5\r\n"
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(content, name="in.csv", encoding="utf-8"):
    with open(name, "wb") as file:
        file.write(content.encode(encoding))
    return name


def load(name):
    with open(name, "rb") as file:
        return file.read()


def fill(source, destination, labels=(None, "Köln", None), sure=(np.nan, 0.75, 0.5), **options):
    with TableWriter(destination) as writer:
        added = pd.DataFrame({"sure": sure})
        writer.write(open_table(source, "y"), pd.Series(labels, name="y"), added, **options)
    return destination


def sheet_rows(name):
    return [list(row) for row in openpyxl.load_workbook(name).active.values]


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_keeps_its_cells_and_dialect(monkeypatch, encoding, quick):
    monkeypatch.setattr(bulk, "MIN_BYTES", 0 if quick else np.inf)
    monkeypatch.setattr(writing, "PIECE_CELLS", 14)
    name = save(SOURCE, encoding=encoding)
    assert load(fill(name, name)) == FILLED.encode(encoding)
    assert load(fill(name, name)) == FILLED.encode(encoding)


def test_endings_and_standard_output(capsysbinary):
    name = save(SOURCE, encoding="utf-16")
    fill(name, None)
    assert capsysbinary.readouterr().out == FILLED.encode()
    assert gzip.decompress(load(fill(name, "o.csv.gz"))).decode("utf-16") == FILLED
    assert load(fill(name, "o.tsv")).decode("utf-16") == FILLED.replace(";", "\t")
    assert load(fill("o.tsv", "o.csv")).decode("utf-16").startswith(",code,id")


def test_csv_to_workbook_and_parquet():
    assert sheet_rows(fill(save(SOURCE), "o.xlsx"))[1:3] == [
        [1, "007", "1234567890123456789", "1.200,50 €", 1.5, " Köln ", None],
        [2, "=1+1", "5", "NA", 2, "Köln", 0.75],
    ]
    assert openpyxl.load_workbook("o.xlsx").active["B3"].data_type == "s"
    rows = pq.read_table(fill(save(SOURCE), "o.parquet")).to_pylist()
    assert list(rows[0].values()) == [1, "007", "1234567890123456789", 1200.5, 1.5, " Köln ", None]
    assert [row["Y"] for row in rows[1:]] == ["Köln", "NA"]


def test_a_workbook_comes_back_and_is_escaped_in_csv():
    day = datetime.datetime(2024, 2, 1, 3, 4)
    frame = pd.DataFrame(
        {
            "=t": ["=A1", "@x", "<r>a</r>"],
            "s": ["-5", "-a", "a\rb"],
            "n": [-1.5, 2, np.nan],
            "d": [day] * 3,
            "ok": [True, False, True],
            "y": ["+cmd", None, None],
        }
    )
    write_frame(frame, "in.xlsx")
    labels = [None, "+cmd", None]
    rows = sheet_rows(fill("in.xlsx", "o.xlsx", labels))
    assert rows[1] == ["=A1", "-5", -1.5, day, True, "+cmd", None]
    assert rows[3][0] == "<r>a</r>"
    text = pd.read_csv(fill("in.xlsx", "o.csv", labels), dtype=str, keep_default_na=False)
    assert text.to_dict("list") == {
        "'=t": ["'=A1", "'@x", "<r>a</r>"],
        "s": ["-5", "'-a", "a\rb"],
        "n": ["-1.5", "2", ""],
        "d": ["2024-02-01 03:04:00"] * 3,
        "ok": ["TRUE", "FALSE", "TRUE"],
        "y": ["'+cmd", "'+cmd", ""],
        "sure": ["", "0.75", "0.5"],
    }


@pytest.mark.parametrize(
    ("given", "label"),
    [
        (pa.array([1, None, None], pa.int8()), 1),
        (pa.array([1.0, None, None]), 1),
        (pa.array([True, None, None]), "TRUE"),
        (pa.array(["a", None, None]).dictionary_encode(), "a"),
    ],
)
def test_parquet_keeps_its_types(given, label):
    columns = {"id": [2**62 + 1, None, 3], "f": pa.array([0.1] * 3, pa.float32()), "l": [[1]] * 3}
    pq.write_table(pa.table(columns | {"y": given}), "in.parquet")
    before = pq.read_table("in.parquet")
    after = pq.read_table(fill("in.parquet", "o.parquet", [None, label, None]))
    assert after.select(list(columns)).equals(before.select(list(columns)))
    assert after["y"].type == before["y"].type
    assert after["y"].to_pylist() == [given[0].as_py()] * 2 + [None]
    assert load(fill("in.parquet", "o.csv")).splitlines()[1].startswith(b"4611686018427387905,0.1,")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_integer_labels_and_chosen_rows(ending):
    name = fill(save("x,y\na,1\nb,\nc,\n"), f"o.{ending}", [np.nan, 2.0, np.nan], rows=[1, 2, 0])
    table = read_table(name, "y")
    assert table[["x", "y"]].values.tolist() == [["b", 2], ["c", pd.NA], ["a", 1]]
    if ending == "csv":
        assert load(name) == b"x,y,sure\nb,2,0.75\nc,,0.5\na,1,\n"


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_pieces_without_a_target(monkeypatch, ending):
    monkeypatch.setattr(delimited, "PIECE_CELLS", 1)
    pieces = stream_table(save("x,z\n1,1\n2.5,b\n"), "y", expected={"x": {"kind": "number"}})
    with TableWriter(f"o.{ending}") as writer:
        for piece, label in zip(pieces, [None, "oak"], strict=True):
            writer.write(piece, pd.Series([label], name="y"), piece.frame[[]])
    table = read_table(f"o.{ending}", "y").fillna("")
    assert table.to_dict("list") == {"x": [1, 2.5], "z": ["1", "b"], "y": ["", "oak"]}


def test_a_workbook_keeps_every_digit():
    write_frame(pd.DataFrame({"x": [0.1 + 0.2, 1e-20, 1e22]}), "o.xlsx")
    assert sheet_rows("o.xlsx")[1:] == [[0.1 + 0.2], [1e-20], [1e22]]


def test_only_labels_from_elsewhere_are_escaped_in_a_csv():
    name = fill(save("x,y\n1,+ve\n2,\n3,\n"), "o.csv", [None, "+ve", "=A1"])
    assert read_table(name, "y")["y"].tolist() == ["+ve", "+ve", "'=A1"]


def test_what_a_format_cannot_hold_is_refused(monkeypatch):
    with pytest.raises(InputError, match="cannot be written in cp1252"):
        fill(save(SOURCE, encoding="cp1252"), "o.csv", [None, "Łódź", None])
    with pytest.raises(InputError, match="at most 32,767"):
        write_frame(pd.DataFrame({"x": ["a" * 40_000]}), "o.xlsx")
    with pytest.raises(InputError, match="at most 1,048,576 rows"):
        write_frame(pd.DataFrame({"x": np.zeros(1_048_576)}), "o.xlsx")
    assert os.listdir() == ["in.csv"]


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), InputError)],
)
def test_a_failure_leaves_the_old_file(monkeypatch, ending, failure, raised):
    def fail(_):
        raise failure

    name = save("old", f"o.{ending}")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        fill(save(SOURCE), name)
    assert load(name) == b"old"
    assert sorted(os.listdir()) == ["in.csv", name]


@pytest.mark.parametrize(
    ("path", "message"),
    [("none/o.csv", "folder does not exist"), ("o.json", "End it with"), (".", "Cannot write")],
)
def test_bad_destinations(path, message):
    with pytest.raises(InputError, match=message):
        check_destination(path)
    check_destination("report.html", table=False)
    assert os.listdir() == []


@posix
def test_links_and_permissions_are_kept():
    os.chmod(save("old", "real.csv"), 0o640)
    os.symlink("real.csv", "link.csv")
    with atomic_write("link.csv") as file:
        file.write(b"new")
    assert os.path.islink("link.csv")
    assert load("real.csv") == b"new"
    assert stat.S_IMODE(os.stat("real.csv").st_mode) == 0o640


@posix
def test_a_device_is_written_directly(capfd):
    check_destination("/dev/stdout")
    write_frame(pd.DataFrame({"x": [1]}), "/dev/stdout")
    assert capfd.readouterr().out == "x\n1\n"
