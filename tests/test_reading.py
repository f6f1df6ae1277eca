"""Files as people save them give the clean table, or a message with the cause and the option."""

import datetime
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from fewlabel import InputError
from fewlabel.tables.files import (
    ReadOptions,
    bulk,
    delimited,
    limits,
    open_table,
    parquet,
    read_table,
    stream_table,
)

CLEAN = "town,size,count,y\nKöln,1.5,1200,oak\nLyon,0.25,7,\nOslo,,31,elm\n"
TABLE = pd.DataFrame(
    {
        "town": ["Köln", "Lyon", "Oslo"],
        "size": [1.5, 0.25, np.nan],
        "count": [1200, 7, 31],
        "y": ["oak", np.nan, "elm"],
    }
)
NUMBER, TEXT = {"kind": "number"}, {"kind": "text"}


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def column(save):
    """Read some cells as the column x of a tab-separated file."""

    def column(cells, **options):
        text = "x\ty\n" + "".join(f"{cell}\ta\n" for cell in cells)
        return read_table(save(text), "y", **options)["x"]

    return column


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles": "Trees, by town\n\ny\n" + CLEAN,
    "padded titles": "Survey,,,\nTarget:,y,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after rows": CLEAN.replace("\n", ",\n").replace("y,\n", "y\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces around quotes": CLEAN.replace(",oak", ', "oak" '),
    "write.csv": '"","town","size","count","y"\n"1","Köln",1.5,1200,"oak"\n'
    '"2","Lyon",0.25,7,NA\n"3","Oslo",NA,31,"elm"\n',
    "write.table": "town,size,count,y\n1,Köln,1.5,1200,oak\n2,Lyon,0.25,7,NA\n3,Oslo,NA,31,elm\n",
    "joined exports": CLEAN.replace("Lyon", '\ufeff"town",size,count,y\nLyon'),
    "joined sheets": workbook(
        data=[[*TABLE], *TABLE.values[:1].tolist(), [*TABLE], *TABLE.values[1:].tolist()]
    ),
    "blanks": CLEAN.replace(",,", ",N/a,").replace(",\n", ",?\n"),
    "xlsx": workbook(
        data=[
            ["Survey"],
            [],
            [None, *TABLE],
            *([None, *row] for row in TABLE.fillna({"y": ""}).values),
        ]
    ),
    "parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("target", ["y", "Y", None])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(save, form, target):
    assert_frame_equal(read_table(save(FORMS[form]), target), TABLE)


@pytest.mark.parametrize("form", ["clean", "gzip", "xlsx", "parquet"])
def test_standard_input(monkeypatch, save, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(save(FORMS[form]).read_bytes())))
    assert_frame_equal(read_table("-", "y"), TABLE)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "-2"], [1234.5, -2]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["1,234,567", "1,000", "12,34,567"], [1234567, 1000, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["$1,200.50", "($3.00)", "-$4", "$-5", "6-"], [1200.5, -3, -4, -5, -6]),
        (["12,5 €", "\N{MINUS SIGN}3 €"], [12.5, -3]),
        (["EUR 5", "6 EUR"], [5, 6]),
        (["12.5%", "3 %"], [12.5, 3]),
        (["1e-3", "-Inf", "+2.5E2", ".5"], [0.001, -np.inf, 250, 0.5]),
        (["1e\N{MINUS SIGN}3", "2"], None),
        (["007", "12"], ["007", "12"]),
        (["31", "07", "45", "52"], [31, 7, 45, 52]),
        (["3.5", "07", "120", "5"], [3.5, 7, 120, 5]),
        (["02134", *["90210"] * 99], None),
        ([f"{n:02}" for n in range(1, 100)], None),
        (["1234567890123456789", "1"], ["1234567890123456789", "1"]),
        (["TRUE", "false"], [True, False]),
        (["yes", "no", "None"], ["yes", "no", "None"]),
        (["2", "3", "4", "5more"] * 3, ["2", "3", "4", "5more"] * 3),
        (["1.2.10", "3.4.11"], ["1.2.10", "3.4.11"]),
    ],
)
def test_values(column, cells, values):
    assert column(cells).tolist() == (values or cells)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15", "2024/3/15", "15/03/2024", "3/15/24", "15.03.2024", "15-Mar-24"),
        *("15 March 2024", "March 15, 2024", "Fri, 15 Mar 2024", "Mar 15th, 2024"),
        *("2024-03-15T01:00:00+01:00", "2024-03-15 00:00:00.000", "3/15/2024 12:00 AM"),
    ],
)
def test_dates(column, cell):
    dates = column([cell, "NA"])
    assert dates[0] == pd.Timestamp("2024-03-15")
    assert dates[1] is pd.NaT


def test_september(column):
    assert column(["5 Sept 2024", "5 Sep 2024", "5 September 2024"]).dt.month.tolist() == [9] * 3


@pytest.mark.parametrize(
    ("content", "message", "options", "x"),
    [
        ('x,y\n7,a\n"1,234",b\n', "'1,234' on line 3", {"decimal": ","}, [7, 1.234]),
        ('x,y\n7,a\n"1,234",b\n', "'1,234' on line 3", {"decimal": "."}, [7, 1234]),
        ("x;y\n1.234;a\n", "'1.234' on line 2", {"decimal": ","}, [1234]),
        ("x,y\n1/2/2024,a\n", "line 2", {"dayfirst": True}, [pd.Timestamp("2024-02-01")]),
        ("x,y\n1/2/2024,a\n", "line 2", {"dayfirst": False}, [pd.Timestamp("2024-01-02")]),
        ("x,y\n13/2/2024,a\n2/13/2024,a\n", "another order", {"text": "x"}, None),
        ("x,y\n1/13/2024,a\n2/1/2024,a\nsoon,a\n", "'soon' on line 4", {"text": "x"}, None),
        ("x;y\n1,5;a\n2,5;a\n3.5;a\n", "'3.5' on line 4", {"text": "x"}, ["1,5", "2,5", "3.5"]),
        ("x,y\n$1,a\n€2,a\n", "another unit", {"text": "x"}, ["$1", "€2"]),
        ("x,y\n10%,a\n0.2,a\n", "another unit", {"text": "x"}, ["10%", "0.2"]),
        ("x,y\n1,a\n-,a\n2,a\n", "'-' on line 3", {"blanks": "-"}, [1, np.nan, 2]),
        ('x,y\n1,"a\nb"\n\n2,a\nTotal,\n', "'Total' on line 6", {"last_line": 5}, [1, 2]),
        ("x,x,y\n1,2,a\n", "Columns 1 and 2", {"rename_duplicates": True}, [1]),
        ("x,y\n1,a\n2\n3,b\n", "Line 3 has 1 cell", {"pad_rows": True}, [1, 2, 3]),
        ("x,y\n1,a\n2,b\nSource: us\n", "Line 4 has 1 cell", {"last_line": 3}, [1, 2]),
        ("x,y\n1,hid\n2,hId\n", "'hId' on line 3", {"label_case": "keep"}, [1, 2]),
        ("x,y\n1,hid\n2,hId\n", "'hId' on line 3", {"label_case": "merge"}, [1, 2]),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(save, content, message, options, x):
    with pytest.raises(InputError, match=message) as caught:
        read_table(save(content), "y")
    ((name, value),) = options.items()
    assert f"{name}={json.dumps(value) if isinstance(value, str) else value}" in str(caught.value)
    cells = [line.split(",")[0] for line in content.splitlines()[1:]]
    read = read_table(save(content), "y", **options)["x"]
    pd.testing.assert_series_equal(read, pd.Series(x or cells, name="x"), check_dtype=False)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("x,why\n1,a\n", {"text": "wy"}, "Column 'y' is not in the table"),
        ("size,y\n1,a\n", {"text": "szie"}, "'szie' is not in the table. Did you mean 'size'"),
        ("x,y\n1,a\n2,b,c\n3,d\n", {"pad_rows": True}, "Line 3 has 3 cells"),
        ("x,y\n3,5,a\n4,5,b\n", {}, "Line 2 has 3 cells"),
        ("n,ok\n1,n\n2,y\n3,n\n", {}, "Column 'y' is not in the table"),
        ('x,y\n1,a\n2,"b\n3,c\n', {}, "Line 3 opens a quote"),
        ('x,y\n1,a\n"2,b\n"3,c\n', {}, "Line 3 opens a quote"),
        ("x,y\n1,a\n2,\0\n" + "3,b\n" * 9, {}, "Line 3 holds a NUL byte"),
        (CLEAN.encode("cp1252") + bytes(512), {}, "Line 5 holds a NUL byte"),
        (bytes(512), {}, "Line 1 holds a NUL byte"),
        (CLEAN.encode("utf-32"), {}, 'NUL byte.* encoding="utf-32"'),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "Line 2 is not text in utf-8"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        (CLEAN, {"separator": ";;"}, "one character"),
        (CLEAN, {"decimal": ";"}, "not allowed"),
        (CLEAN, {"header_line": 9}, "no row starts"),
        (CLEAN, {"sheet": "a"}, "not a workbook"),
        (FORMS["xlsx"], {"sheet": "dta"}, "Did you mean 'data'"),
        (FORMS["xlsx"][:-50], {}, "cannot be opened as a workbook"),
        (FORMS["gzip"][:-9], {}, "cut or damaged"),
        (b"PAR1" + bytes(40) + b"PAR1", {}, "cannot be read as Parquet"),
        (b"\xd0\xcf\x11\xe0", {}, "old xls"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), "y", **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "none.csv")


def test_explicit_layout_and_encoding(save):
    content = "a:b\nx:y\n1:Łódź\n".encode("cp1250")
    table = read_table(save(content), encoding="cp1250", separator=":", header_line=2)
    assert table.to_dict("list") == {"x": [1], "y": ["Łódź"]}


def test_the_first_accent_may_come_late(save):
    content = "x,y\n" + f"{'a' * 999},b\n" * 400 + "é,b\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_table(save(content.encode(encoding)))["x"].iloc[-1] == "é"


def test_a_missing_header_is_noted(save):
    assert "Line 1 was read as the header" in open_table(save("1.5,2.5,a\n3.5,4,b\n")).notes[0]


def test_a_title_may_span_a_narrow_table(save):
    for target in ("y", None):
        assert list(read_table(save("Exported,today\na,b,y\n1,2,y\n"), target)) == ["a", "b", "y"]


def test_quotes_inside_text_are_kept(column):
    assert column(['"Best" so far', '5" pipe']).tolist() == ['"Best" so far', '5" pipe']


@pytest.mark.parametrize(
    ("labels", "read"),
    [
        (["1", "", "2.0", "-1"], [1, pd.NA, 2, -1]),
        (["01", "2"], ["01", "2"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["2024-01-01", "None", "no", "0"], ["2024-01-01", "None", "no", "0"]),
        (["oak", " oak ", "oak", "Oak"], ["oak"] * 4),
        (["\xe9 b", "e\u0301 b", "\xe9\xa0b", "\xe9  b", "\xe9 b\u200b"], ["\xe9 b"] * 5),
    ],
)
def test_labels(save, labels, read):
    content = "x,y\n" + "".join(f"1,{label}\n" for label in labels)
    assert read_table(save(content), "y")["y"].tolist() == read


@pytest.fixture(params=["exact", "quick"])
def _either_reader(request, monkeypatch):
    monkeypatch.setattr(bulk, "MIN_BYTES", 0 if request.param == "quick" else np.inf)
    monkeypatch.setattr(delimited, "HEAD_ROWS", 3)


@pytest.mark.usefixtures("_either_reader")
def test_a_stray_zero_and_repeated_headers_are_noted(save):
    table = open_table(save("x,y\n" + "12,a\n" * 4 + "07,b\n"), "y")
    assert table.frame["x"].tolist() == [12] * 4 + [7]
    assert "'07' on line 6" in table.notes[0]
    table = open_table(save("x,y\n1,a\n2,y\n3,b\n" * 3), "y")
    assert table.frame["x"].tolist() == [1, 2, 3] * 3
    assert table.notes == ["Skipped the repeated header on line 5 and 1 later line."]
    assert len(read_table(save("0,1\n0,1\n1,1\n"))) == 2


@pytest.mark.usefixtures("_either_reader")
@pytest.mark.filterwarnings("error")
def test_a_class_named_like_a_blank(save):
    def labels(path, **options):
        return read_table(path, "y", **options)["y"].fillna("").tolist()

    path = save("x,y\n1,EU\n2,\n3,EU\n4,NA\n")
    with pytest.warns(UserWarning, match='not_blank="NA" if it is a class, or blanks="NA"'):
        assert labels(path) == ["EU", "", "EU", ""]
    assert labels(path, blanks="NA") == ["EU", "", "EU", ""]
    assert labels(path, not_blank="NA") == ["EU", "", "EU", "NA"]
    assert labels(save("x,y\n1,1\n2,2\n3,?\n"), not_blank="?") == ["1", "2", "?"]
    assert labels(save("x,y\n1,EU\n2,NA\n")) == ["EU", ""]
    assert read_table(save("x,y\n1,1\n2,\n3,NA\n"), "y")["y"].count() == 1
    assert labels(save(pd.DataFrame({"y": ["NA", "null", None]}).to_parquet())) == [
        "NA",
        "null",
        "",
    ]
    with pytest.warns(UserWarning, match='blanks="NA" if it means a blank'):
        assert labels(save(pd.DataFrame({"y": ["NA", "EU"]}).to_parquet())) == ["NA", "EU"]


@pytest.mark.parametrize("totals", ["Total,,", ",1,Grand total:", ",21,", "all six,21,"])
def test_totals_are_not_read_as_data(monkeypatch, save, totals):
    rows = "".join(f"r{n},{n},a\n" for n in range(1, 7))
    path = save(f"id,x,y\n{rows}{totals}\n")
    with pytest.raises(InputError, match=r"Line 8 .* totals.* last_line=7 .* last_line=8 if it"):
        read_table(path, "y")
    assert len(read_table(path, "y", last_line=7)) == 6
    assert len(read_table(path, "y", last_line=8)) == 7
    if "otal" in totals:
        monkeypatch.setattr(delimited, "PIECE_CELLS", 6)
        with pytest.raises(InputError, match="Line 8 looks like a row of totals"):
            list(stream_table(path, "y", expected={"x": NUMBER}))


def test_rows_that_are_not_totals(save):
    assert not open_table(save("x,y\n" + "1,\n-1,\n" * 5 + "1,\n1,\n"), "y").notes
    assert not open_table(save("x,y\n" + "partial,\ntotal,\n" * 2), "y").notes


def test_what_a_table_file_tells(save):
    content = 'Survey\n;d;n;Y\na;13.01.2024;1,5;oak\n\n"b\nc";;2;oak\nd;;3;oak\nTotal;;6,5;OAK\n'
    table = open_table(save(content), "y")
    assert (table.target, table.unnamed) == ("Y", ["column_1"])
    assert [table.line(row) for row in range(4)] == [3, 5, 7, 8]
    assert json.loads(json.dumps(table.kinds)) == {
        "column_1": TEXT,
        "d": {"kind": "date", "dayfirst": True},
        "n": {"kind": "number", "decimal": ","},
        "Y": TEXT,
    }
    title, merged, totals = table.notes
    assert "1 title row" in title
    assert "'OAK' (1 row) as 'oak'" in merged
    assert "last_line=7" in totals
    assert read_table(save(content), "y").index.tolist() == ["a", "b\nc", "d", "Total"]


def test_sheets_and_cell_types(save):
    day = datetime.datetime(2024, 2, 1)
    rows = [["x", "code", "d", "ok", "y"], [1.234, "007", day, True, 1], [2, 8, day, False, None]]
    path = save(workbook(about=[["Read me"]], data=rows, other=[["y"], ["#N/A"], ["a"]]))
    table = open_table(path, "y")
    assert table.frame.iloc[0].tolist() == [1.234, "007", day, True, 1]
    assert table.frame.iloc[1].tolist() == [2, "8", day, False, pd.NA]
    assert "Read sheet 'data'" in table.notes[0]
    assert read_table(path, sheet="other")["y"].isna().tolist() == [True, False]


def test_parquet_types(tmp_path):
    columns = {
        "id": pa.array([2**62 + 1, None]),
        "n": pa.array([1, None], pa.int8()),
        "ok": pa.array([True, None]),
        "d": pa.array([datetime.date(2024, 2, 1), None]),
        "c": pa.array([" a ", "NA"]).dictionary_encode(),
        "code": pa.array(["1", "b"]),
        "y": pa.array([2.0, None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", "y")
    assert table.iloc[0].tolist() == [
        str(2**62 + 1),
        1,
        True,
        pd.Timestamp("2024-02-01"),
        "a",
        "1",
        2,
    ]
    assert table.drop(columns="code").iloc[1].isna().all()


def test_training_kinds_settle_a_new_file(save):
    train = open_table(save("code;n;d;y\nA1;1,5;13/01/2024;a\nB;2;01/01/2024;b\n"), "y")
    new = save("Batch 2\nextra;CODE;n;d\n1/2/2024;12;1,234;01/02/2024\n")
    table = open_table(new, "y", expected=train.kinds | {})
    assert table.target is None
    assert table.frame.to_dict("list") == {
        "extra": ["1/2/2024"],
        "code": ["12"],
        "n": [1.234],
        "d": [pd.Timestamp("2024-02-01")],
    }
    with pytest.raises(InputError, match="'many' on line 2, but the model needs numbers"):
        open_table(save("n\nmany\n"), expected={"n": NUMBER})
    with pytest.raises(InputError, match="Column 'n' is not in the table"):
        open_table(save("m,k\n1,2\n"), expected={"n": NUMBER, "k": NUMBER})
    kinds = {"n": NUMBER, "ok": {"kind": "boolean"}}
    assert open_table(save("n,ok\n007,1\n"), expected=kinds).frame.values.tolist() == [[7, True]]


@pytest.mark.parametrize("form", ["titles", "gzip", "utf-16", "parquet"])
def test_pieces_add_up_to_the_table(monkeypatch, save, form):
    monkeypatch.setattr(delimited, "PIECE_CELLS", 4)
    monkeypatch.setattr(parquet, "PIECE_CELLS", 8)
    whole = open_table(save(FORMS[form]), "y")
    pieces = list(stream_table(save(FORMS[form]), "y", ReadOptions(), whole.kinds))
    assert len(pieces) == 2
    assert_frame_equal(pd.concat([piece.frame for piece in pieces], ignore_index=True), TABLE)
    assert [note for piece in pieces for note in piece.notes] == whole.notes
    assert pieces[1].line(0) == whole.line(2)


def test_pieces_are_read_one_way(monkeypatch, save):
    monkeypatch.setattr(delimited, "PIECE_CELLS", 1)
    path = save("n;k\n1,5;a\n1,234;a\n")
    assert [p.frame["n"][0] for p in stream_table(path, expected={"n": NUMBER})] == [1.5, 1.234]
    with pytest.raises(InputError, match=r'decimal="\." from line 3'):
        list(stream_table(save("n;k\n1,5;a\n2.5;a\n"), expected={"n": NUMBER}))


def test_a_large_file_that_changes_is_not_written_back(monkeypatch, save):
    monkeypatch.setattr(bulk, "MIN_BYTES", 0)
    table = open_table(save(CLEAN), "y")
    save(CLEAN + "Bern,1,2,oak\n")
    with pytest.raises(InputError, match="changed since"):
        table.line(0)


def test_limits(monkeypatch, save):
    with pytest.raises(InputError, match="limit is 20,000"):
        read_table(save(",".join(f"c{j}" for j in range(20_001))))
    with pytest.raises(InputError, match=r"Line 2 .* 1,000,000 characters"):
        read_table(save(f"x,y\n{'a' * 1_000_001},b\n"))
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "y"
    book.save(file)
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read_table(save(file.getvalue()))
    monkeypatch.setattr(parquet, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="1,000 rows of 1 columns in 1 MB"):
        read_table(save(pd.DataFrame({"x": ["a" * 1000] * 1000}).to_parquet()))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "a" * 20_000)
    for content in (gzip.compress(b"x,y\n" * 5_000), file.getvalue()):
        with pytest.raises(InputError, match="unpacks to more than"):
            read_table(save(content))


def test_without_pyarrow_and_before_pandas(save):
    paths = [save(FORMS[form], form) for form in ("clean", "xlsx", "parquet")]
    script = """
import sys
sys.modules["pyarrow"] = None
from fewlabel.tables.files import ReadOptions
assert "pandas" not in sys.modules
from fewlabel.tables.files import read_table
for path in sys.argv[1:]:
    print(read_table(path, "y")["y"].dropna().tolist())
"""
    command = [sys.executable, "-c", script, *map(os.fspath, paths)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == "['oak', 'elm']\n" * 2
    assert "pip install 'fewlabel[parquet]'" in done.stderr


def test_measures_lose_their_unit(tmp_path):
    path = tmp_path / "units.csv"
    path.write_text("a,b,c,y\n39.1 mm,-3°C,3g,p\n40mm,12 °C,4g,q\n", encoding="utf-8")
    assert read_table(path, "y").to_numpy().tolist() == [[39.1, -3, "3g", "p"], [40, 12, "4g", "q"]]
    path.write_text("a,y\n500 g,p\n1 kg,q\n")
    with pytest.raises(InputError, match="'1 kg' on line 3, among numbers with another unit"):
        read_table(path, "y")
