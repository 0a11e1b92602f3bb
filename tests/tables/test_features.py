import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.tables import Table
from nnkit.tables.features import Features, complete_rows, targets
from nnkit.tables.roles import Roles

TABLE = Table.of(
    {
        "colour": ["red", "blue", None],
        "day": ["1970-01-02", "1970-01-03 12:00", "1970-01-01"],
        "hour": ["06", "12", "18"],
        "y": [1.0, np.nan, 3.0],
    }
)


def test_categories_times_and_padded_numbers():
    features = Features.of(Roles(TABLE), ignore=["Y"])
    X = features.encode(TABLE)
    assert features.names == ["colour=blue", "colour=red", "day", "hour"]
    np.testing.assert_array_equal(X, [[0, 1, 1, 6], [1, 0, 2.5, 12], [np.nan, np.nan, 0, 18]])
    assert complete_rows(X, targets(TABLE, ["y"])).tolist() == [True, False, False]
    assert complete_rows(X[:, 2:], targets(TABLE, ["colour"], True)).tolist() == [True, True, False]


def test_another_table_is_encoded_as_the_first(caplog):
    other = Table.of({"HOUR": [1, 2], "Colour": ["green", "red"]})
    X = Features.of(Roles(TABLE), ["colour", "hour"]).encode(other)
    assert X.tolist() == [[0, 0, 1], [0, 1, 2]]
    assert "green" in caplog.text


def test_names_and_empty_columns_are_inputs_only_on_request():
    table = Table.of({"id": [f"s{n}" for n in range(30)], "none": np.nan, "x": 1.0})
    assert Features.of(Roles(table)).names == ["x"]
    assert len(Features.of(Roles(table), ["id"]).names) == 30


@pytest.mark.parametrize("cells", [["1.5", "M", "2"], ["1.5", "(2.5)", "(3)"], [1.5, np.inf, 2]])
def test_a_column_of_numbers_never_turns_into_categories(cells):
    table = Table(pd.DataFrame({"x": cells}, pd.Index([2, 3, 4], name="line")), "data.csv")
    with pytest.raises(nnkit.InputError, match=r"data.csv, line 3: column 'x'.*`missing`"):
        Features.of(Roles(table)).encode(table)


def test_a_target_cannot_be_an_input():
    with pytest.raises(nnkit.InputError, match="'y' cannot be an input"):
        Features.of(Roles(TABLE, ["y"]), ["hour", "Y"])


def test_sparse_rows_stay_sparse_and_line_up_across_files(tmp_path):
    (tmp_path / "train.svm").write_text("1 1:2 5:3\n0 9:4\n")
    (tmp_path / "test.svm").write_text("1 5:7 6:1\n")
    train, test = (Table.of(nnkit.read(tmp_path / f"{name}.svm")) for name in ("train", "test"))
    features = Features.of(Roles(train, ["label"]))
    assert features.encode(train, sparse=True).nnz == 3
    assert features.encode(train).tolist() == [[2, 3, 0], [0, 0, 4]]
    assert features.encode(test, sparse=True).toarray().tolist() == [[0, 7, 0]]


def test_too_many_values_are_refused():
    table = Table.of({"id": [f"s{n}" for n in range(30_000)]})
    with pytest.raises(nnkit.InputError, match="limit"):
        Features.of(Roles(table), ["id"]).encode(table)
