import bz2
import gzip
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nnkit
from nnkit.tables import Table, write_csv

CLEAN = """station,time,temperature,rain
Bac Kan,1961-01-01,13.9,5.25
Hà Nội,1961-02-01,-2.5,1234.5
Vinh,1961-03-01,19,
"""
TABLE = {
    "station": ["Bac Kan", "Hà Nội", "Vinh"],
    "time": ["1961-01-01", "1961-02-01", "1961-03-01"],
    "temperature": [13.9, -2.5, 19],
    "rain": [5.25, 1234.5, np.nan],
}
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN)


@pytest.fixture
def read(tmp_path):
    def read(contents, name="table.csv", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return nnkit.read(tmp_path / name, **options)

    return read


def assert_holds(table, columns):
    found = table.reset_index(drop=True)
    pd.testing.assert_frame_equal(found, pd.DataFrame(columns), check_dtype=False, check_exact=True)


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " ,  "),
    "quoted": QUOTED,
    "quoted after spaces": QUOTED.replace(",", ", "),
    "quoted between spaces": QUOTED.replace(",\n", ",NA\n").replace(",", "  "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": QUOTED.replace(".", ","),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": EUROPEAN.replace("1234", "1\N{NO-BREAK SPACE}234"),
    "typographic minus": CLEAN.replace("-2.5", "\N{MINUS SIGN}2.5"),
    "decomposed accents": CLEAN.replace("à", "a\N{COMBINING GRAVE ACCENT}"),
    "no-break space": CLEAN.replace("Bac Kan", "Bac\N{NO-BREAK SPACE}Kan"),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Weather, by month\n\n" + CLEAN,
    "padded title": "Weather;;;\n;;;\n" + EUROPEAN,
    "export details": "Source,Hanoi\nExported,2024-01-31\nRows,3\n\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "group names": f"Where,,Weather,\n{CLEAN}",
    "units": f"{HEADER}\n,UTC,°C,mm\n{BODY}",
    "blank units": f"{HEADER}\n,,-,-\n{BODY}",
    "comments": "# made by a script\n" + CLEAN.replace("Vinh", "# Hue,1961-03-01,1,2\nVinh"),
    "commented header": "# " + CLEAN,
    "joined files": CLEAN.replace("Vinh", f"{HEADER}\nVinh"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals and a note": CLEAN + "Total,,30.4,1239.75\n\nSource: a script\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in data": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "short last row": CLEAN.replace("19,\n", "19\n"),
    "usual marker": CLEAN.replace("19,\n", "19,N/A\n"),
    "aligned": "station  time        temperature  rain\n"
    "Bac Kan  1961-01-01  13.9         5.25\n"
    "Hà Nội   1961-02-01  -2.5         1234.5\n"
    "Vinh     1961-03-01  19\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(read, spelling):
    assert_holds(read(SPELLINGS[spelling]), TABLE)


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(read, suffix, library):
    packed = library.compress(CLEAN.encode())
    assert_holds(read(packed, f"table.csv.{suffix}"), TABLE)
    with pytest.raises(nnkit.InputError, match="cannot read"):
        read(packed[:-20], f"table.csv.{suffix}")


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert_holds(nnkit.read(tmp_path / "table.zip"), TABLE)
    with zipfile.ZipFile(tmp_path / "table.zip", "a") as archive:
        archive.writestr("notes.txt", "")
    with pytest.raises(nnkit.InputError, match="2 files"):
        nnkit.read(tmp_path / "table.zip")


def test_encodings(read):
    assert read("name,x\nGenève,1\n".encode("cp1252"))["name"].item() == "Genève"
    assert (
        read(b"name,x\n" + "Тверь".encode("cp1251") + b",1", encoding="cp1251")["name"].item()
        == "Тверь"
    )


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,3\n4,5.5,6\n",
        "2,3\n1.5,2,3\n4,5.5,6\n",
        "A title,,\n1.5,2,3\n4,5.5,6\n",
        "  1.5   2 \t3 \n  4   5.5\t 6\n",
        "1,5 2 3\n4 5,5 6\n",
    ],
)
def test_files_without_names(read, text):
    assert_holds(read(text), {"column1": [1.5, 4], "column2": [2, 5.5], "column3": [3, 6]})
    assert list(read(text, columns=["x", "y", "z"])) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# x, y\n1 2\n3 4\n", ["x", "y"]),
        ("rain.dat\n2\nx\tmetres\nrain\n1,2\n3,4\n", ["x", "rain"]),
        ("0,1,2\n1.5,2.5,0.1\n3.5,4.5,0.2\n", ["0", "1", "2"]),
        ("0,1\n0.1,0.995\n", ["column1", "column2"]),
        ("1,2,3\n1.5,2.5,3.5\n", ["column1", "column2", "column3"]),
        ("lon,1961,1962,1963\n1,2,3,4\n5,6,7,9\n", ["lon", "1961", "1962", "1963"]),
        ("id,1961,1962\nA,3.1,4.5\nB,4,5\n", ["id", "1961", "1962"]),
        ("id,2020-01-01\nA,3.1\nB,4\n", ["id", "2020-01-01"]),
        ("x,y,850,700,500\n1,2,3,4,5\n2,3,4,5,7\n", ["x", "y", "850", "700", "500"]),
        ("A,1,2,3\nB,4,5,7\n", ["column1", "column2", "column3", "column4"]),
        ("#ID,x\n#N/A,2\n4,5\n", ["ID", "x"]),
        ("id,x\nA,1\nB,\n", ["id", "x"]),
        (",x,x\n0,1,2\n1,3,4\n", ["column1", "x_2", "x_3"]),
        ("rain\n1,5\n2\n", ["rain"]),
        ("when\n2024-01-01 06:00\n2024-01-01 09:00\n", ["when"]),
        ("town,land\nHue,Vietnam\nNice,France\n", ["town", "land"]),
    ],
)
def test_names_are_found(read, text, names):
    table = read(text)
    assert (list(table), len(table)) == (names, 2)


def test_options_override_detection(read):
    assert len(read("1,2\n3,4\n", header=True)) == 1
    assert len(read("a,b\n3,4\n", header=False)) == 2
    assert list(read("9,9\nx:y\n1:2\n", skip=1, separator=":")) == ["x", "y"]
    assert read("id,x\n1.10,2\n", text=["ID"])["id"].item() == "1.10"
    with pytest.raises(nnkit.InputError, match="gives 2 names, and the table has 4"):
        read(CLEAN, columns=["a", "b"])


def test_ids_stay_text(read):
    table = read("id,station,region,x\n07005,NA,NA,NA\n81415,7005,EU,1\n")
    assert_holds(
        table,
        {
            "id": ["07005", "81415"],
            "station": ["NA", "7005"],
            "region": ["NA", "EU"],
            "x": [np.nan, 1],
        },
    )


def test_declared_markers(read):
    text = "t;depth\nmq;-999,0\n1,5;3\n2,5;4\n"
    assert_holds(
        read(text, missing=["mq", -999]), {"t": [np.nan, 1.5, 2.5], "depth": [np.nan, 3, 4]}
    )
    assert read(text)["depth"].tolist() == [-999, 3, 4]


def test_an_undeclared_marker_is_refused_on_use(read):
    table = read("Title\n\nt;u\n1,5;1\n\nMISS;2\n2,5;3\n")
    assert table.index.tolist() == [4, 6, 7]
    with pytest.raises(nnkit.InputError, match=r"table.csv, line 6: .*'t'.*'MISS'.*`missing`"):
        Table.of(table).numbers("t")


def test_a_first_row_of_markers_is_data(read):
    assert len(read("id,t,u\nA,mq,mq\nB,mq,1\nC,1,mq\nD,2,2\nE,3,3\n")) == 5


def test_lines_are_counted_past_a_quoted_line_break(read):
    table = read('note,x\n"two\nlines, here",1\nplain,2\n')
    assert (table.index.tolist(), table["note"].iloc[0]) == ([2, 4], "two\nlines, here")


def test_a_comma_in_doubt_is_refused(read):
    text = "x\ty\n1,234\t1\n2,500\t2\n"
    with pytest.raises(nnkit.InputError, match=r"line 2.*'1,234'.*`decimal=','`"):
        read(text)
    assert read(text, decimal=",")["x"].tolist() == [1.234, 2.5]
    assert read(text, decimal=".")["x"].tolist() == [1234, 2500]
    assert read("x;y\n1.234;0,5\n2.500;2\n")["x"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 values"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 values"),
        ("x y z\n1 2 3\n40 5\n6 77 8\n1 2 3\n", "line 3 has 2 values"),
        ('n,x\nA,1\n"B,2\nC,3\nD,4\n', "line 3 opens a quotation"),
        ('x,n\n1,A\n2,"B\n3,C\n', "line 3 opens a quotation"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(nnkit.InputError, match=message):
        read(text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_large_file_keeps_every_digit_and_a_late_marker(read, rng, line_end):
    values = rng.normal(size=130_000).tolist()
    lines = ["x,y", *(f"{value!r},{-value!r}" for value in values), "0.5,mq", ""]
    table = read(line_end.join(lines), missing="mq")
    assert table["x"].tolist() == [*values, 0.5]
    assert table.index[table["y"].isna()].tolist() == [130_002]


WORDS = st.text('ab ,;"\né', min_size=1).map(lambda text: f"a{text}z")


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(allow_nan=False), WORDS, st.integers(-99, 99)), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["x", "note", "n"])
    write_csv(table, path := tmp_path_factory.getbasetemp() / "written.csv")
    assert_holds(nnkit.read(path), table)
