"""No row of data vanishes or changes."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.tables import Table, as_times


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_text(text, "utf-8")
        return nnkit.read(tmp_path / name, **options)

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, **options):
        book = pytest.importorskip("openpyxl").Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "book.xlsx")
        return nnkit.read(tmp_path / "book.xlsx", **options)

    return workbook


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("header", ["station x v", "#station x v"])
@pytest.mark.parametrize(
    "ids",
    ["#12 A B #14", "10 #12 13 14", "A B C Total", "A B C Mean", "1E5 2E3 17 4", "1.10 1.1 2 3"],
)
def test_any_name_is_a_station(read, ids, header, separator):
    rows = [f"{name} {n}.5 {n * n + 3}" for n, name in enumerate(ids.split())]
    table = read("\n".join([header, *rows]).replace(" ", separator))
    assert table["station"].tolist() == ids.split()
    assert table["v"].tolist() == [3, 4, 7, 12]


def test_every_row_may_start_with_a_hash(read):
    assert read("colour,v\n#ff0000,1\n#00ff00,2\n")["v"].tolist() == [1, 2]
    assert len(read("colour,name\nblue,sky\n#00ff00,grass\nred,rose\n")) == 3


def test_comments_stay_comments(read):
    assert read("x,v\n1,2\n#3,4\n#note\n5,6\n")["x"].tolist() == [1, 5]
    text = "id,v\nA,1\n#B,2\n# C,3\n"
    assert [len(read(text, comments=how)) for how in (True, "auto", False)] == [1, 2, 3]


@pytest.mark.parametrize("footer", ["Total,6,7.5", "Mean,2,2.5", "Total,,7.5\nMean,,2.5", "Sum:,,"])
def test_real_totals_are_passed_over(read, footer):
    assert len(read(f"id,n,v\nA,1,1.5\nB,2,2.5\nC,3,3.5\n{footer}\n")) == 3


def test_ids_that_a_program_wrote_as_floats_are_numbers(read):
    assert read("id,v\n4.400e+01,1\n73.0,2\n")["id"].tolist() == [44, 73]


@pytest.mark.parametrize(("text", "name"), [('a\n1\nx\n"', "t.csv"), ("a b\n", "t.fwf")])
def test_files_with_nothing_below_their_names(read, text, name):
    with pytest.raises(nnkit.InputError, match="no rows of data"):
        read(text, name)


def test_a_separator_outside_ascii(read):
    assert read("sep=§\nx§y\n1§2.5\n").values.tolist() == [[1, 2.5]]


def test_long_ids_beside_a_gap_keep_their_digits(read):
    assert read("id,v\n9007199254740993,1\n,2\n")["id"].iloc[0] == "9007199254740993"


@pytest.mark.parametrize(
    "text", ["n;v\n1;850\n2;1.234\n", "n\tv\n1\t850\n2\t1.234\n", "n;v\n1;mq\n2;1.234\n"]
)
def test_a_point_in_doubt_is_refused(read, text):
    with pytest.raises(nnkit.InputError, match=r"line 3: the point of '1.234'.*`decimal=','`"):
        read(text)
    assert Table.of(read(text, decimal=",")).measurements("v")[-1] == 1234
    assert Table.of(read(text, decimal=".")).measurements("v")[-1] == 1.234


def test_any_cell_may_settle_the_mark(read):
    assert read("v;t\n" + "1.234;1\n" * 300 + "850;0,5\n")["v"].iloc[0] == 1234
    assert read("lon;v\n11.575;1.234\n")["v"].item() == 1.234
    assert read("lon;v\n11.575;0,5\n9.993;1,25\n")["lon"].tolist() == [11.575, 9.993]
    with pytest.raises(nnkit.InputError, match="decimals or thousands"):
        Table.of({"v": ["850", "1,234"]}).numbers("v")


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_a_workbooks_numbers_are_not_read_again(workbook, options):
    table = workbook([["a", "b", "c"], [48.137, "0,5", "mq"], [9.993, 1.234, 2.345]], **options)
    assert table[["a", "b"]].values.tolist() == [[48.137, 0.5], [9.993, 1.234]]
    assert Table.of(table).measurements("c")[1] == 2.345


def test_a_workbooks_numbers_do_not_settle_its_text(workbook):
    with pytest.raises(nnkit.InputError, match="'1,234'"):
        workbook([["a", "b"], [0.5, "1,234"], [1.5, 0.25]])
    assert workbook([["a", "hour"], [0.5, timedelta(hours=24)]])["hour"].item() == "24:00:00"


@pytest.mark.parametrize("names", [["Temp\n(C)", "x"], ["x", 'a,\n\n"b"']])
def test_a_line_break_in_a_name(read, names):
    table = read(pd.DataFrame([[1, 2], [3, 4]], columns=names).to_csv(index=False))
    assert list(table) == [" ".join(name.split()) for name in names]
    assert table.values.tolist() == [[1, 2], [3, 4]]
    assert table.index[0] == 2 + "".join(names).count("\n")


def test_a_very_long_quoted_cell(read):
    note = "y" * 140_000 + "\nz"
    assert read(f'n,note\n1,x\n2,"{note}"\n')["note"].iloc[1] == note


@pytest.mark.parametrize(
    ("pattern", "written", "meant"),
    [
        ("MM.dd.yyyy", "01.02.2024", "2024-01-02"),
        ("yyMMdd", "201101", "2020-11-01"),
        ("dd/MM/yyyy h:mm a", "01/02/2024 6:30 PM", "2024-02-01 18:30"),
        ("yyyy-dd-MM'T'HH:mmZ", "2024-01-02T06:00+0200", "2024-02-01 04:00"),
    ],
)
def test_arff_dates_follow_their_format(read, pattern, written, meant):
    text = (
        f'@attribute d date "{pattern}"\n@attribute s string\n@data\n"{written}",\'a\\tb\'\n?,c\n'
    )
    table = read(text, "table.arff")
    assert as_times(table["d"]).tolist() == [pd.Timestamp(meant), pd.NaT]
    assert table["s"].iloc[0] == "a\tb"


def test_parquet_keeps_an_unnamed_index_of_times(tmp_path):
    times = pd.to_datetime(["2024-01-01", "2024-07-01"])
    pd.DataFrame({"v": [1, 2]}, times).to_parquet(tmp_path / "table.parquet")
    np.testing.assert_array_equal(nnkit.read(tmp_path / "table.parquet")["time"], times)


def test_libsvm_is_recognised_as_programs_write_it(read):
    assert list(read("# made\n0 qid:1 0:1.5 1:2\n1 qid:1 0:1\n", "train")) == ["label", "x0", "x1"]
    assert "label" not in read("1 06:30 18:45\n2 06:31 18:44\n", "sun")


@pytest.mark.parametrize("above", ["", "Weather\n", "sky,wind,play\n"])
def test_a_table_of_words_keeps_its_first_row(tmp_path, above):
    rows = "sun,no,no\nsun,yes,no\ncloud,no,yes\nrain,no,yes\nrain,yes,no\ncloud,calm,yes\n"
    (path := tmp_path / "words.csv").write_text(above + rows)
    table = nnkit.read(path)
    assert len(table) == 6 and ("sky" in table) == ("sky" in above)
