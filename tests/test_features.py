import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.features import Features, complete_rows, targets

TABLE = pd.DataFrame(
    {
        "colour": ["red", "blue", None],
        "day": ["1970-01-02", "1970-01-03 12:00", "1970-01-01"],
        "hour": ["06", "12", "18"],
        "y": [1.0, np.nan, 3.0],
    }
)


def test_categories_times_and_padded_numbers():
    features = Features.of(TABLE, exclude=["Y"])
    X = features.encode(TABLE)
    assert features.names == ["colour=blue", "colour=red", "day", "hour"]
    np.testing.assert_array_equal(X, [[0, 1, 1, 6], [1, 0, 2.5, 12], [np.nan, np.nan, 0, 18]])
    assert complete_rows(X, targets(TABLE, "y")).tolist() == [True, False, False]
    assert complete_rows(X[:, 2:], targets(TABLE, "colour", True)).tolist() == [True, True, False]


def test_another_table_is_encoded_as_the_first(caplog):
    other = pd.DataFrame({"HOUR": [1, 2], "Colour": ["green", "red"]})
    X = Features.of(TABLE, ["colour", "hour"]).encode(other)
    assert X.tolist() == [[0, 0, 1], [0, 1, 2]]
    assert "green" in caplog.text


def test_names_and_empty_columns_are_inputs_only_on_request():
    table = pd.DataFrame({"id": [f"s{n}" for n in range(30)], "none": np.nan, "x": 1.0})
    assert Features.of(table).names == ["x"]
    assert len(Features.of(table, ["id"]).names) == 30


@pytest.mark.parametrize("cells", [["1.5", "M", "2"], ["1.5", "(2.5)", "(3)"], [1.5, np.inf, 2]])
def test_a_column_of_numbers_never_turns_into_categories(cells):
    table = pd.DataFrame({"x": cells}, pd.Index([2, 3, 4], name="line"))
    table.attrs["path"] = "data.csv"
    with pytest.raises(nnkit.InputError, match=r"data.csv, line 3: column 'x'.*`missing`"):
        Features.of(table).encode(table)


def test_a_target_cannot_be_an_input():
    with pytest.raises(nnkit.InputError, match="'y' cannot be an input"):
        Features.of(TABLE, ["hour", "Y"], exclude=["y"])


def test_sparse_rows_stay_sparse_and_line_up_across_files(tmp_path):
    (tmp_path / "train.svm").write_text("1 1:2 5:3\n0 9:4\n")
    (tmp_path / "test.svm").write_text("1 5:7 6:1\n")
    train, test = nnkit.read(tmp_path / "train.svm"), nnkit.read(tmp_path / "test.svm")
    features = Features.of(train, exclude=["label"])
    assert features.encode(train, sparse=True).nnz == 3
    assert features.encode(train).tolist() == [[2, 3, 0], [0, 0, 4]]
    assert features.encode(test, sparse=True).toarray().tolist() == [[0, 7, 0]]


def test_too_many_values_are_refused():
    table = pd.DataFrame({"id": [f"s{n}" for n in range(30_000)]})
    with pytest.raises(nnkit.InputError, match="limit"):
        Features.of(table, ["id"]).encode(table)
