"""The command line's basics, and `nnkit fit` and `nnkit predict`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import nnkit
from nnkit.fitting import fit_table, predict_table
from nnkit.tables import Table
from nnkit.tables.imputing import Imputer

FIT = "fit train.csv --target y --model knn -o model"


@pytest.fixture
def train(base, tmp_path):
    X, y = base
    table = pd.DataFrame(
        {"a": X[:, 0], "b": X[:, 1], "side": np.where(y > 0, "up", "down"), "y": y}
    )
    table.to_csv(tmp_path / "train.csv", index=False)
    return table


def succeed(nnkit_cli, *lines):
    results = [nnkit_cli(line) for line in lines]
    assert not any(result.exit_code for result in results), results[-1].output
    return "".join(result.output for result in results)


def test_version_and_describe(nnkit_cli):
    assert nnkit.__version__ in succeed(nnkit_cli, "--version")
    assert 'decimal = "auto"' in succeed(nnkit_cli, "describe csv")


def test_quiet_and_debug(nnkit_cli, train):
    assert "Fitting 50 rows" in succeed(nnkit_cli, FIT)
    assert succeed(nnkit_cli, f"--quiet {FIT}") == ""
    with pytest.raises(nnkit.PluginError):
        nnkit_cli("--debug describe nothing")


def test_predictions_follow_names_and_keep_every_row(nnkit_cli, train):
    queries = train[["side", "b", "a"]].rename(columns=str.upper).head(4)
    queries.loc[1, "B"] = -999
    queries.to_csv("new.csv", sep=";", decimal=",", index=False)
    output = succeed(nnkit_cli, FIT, "predict model new.csv --missing -999 -o out.csv")
    result = pd.read_csv("out.csv")
    assert list(result) == ["SIDE", "B", "A", "y"]
    np.testing.assert_allclose(result["y"], train["y"][:4].mask(queries["B"] < 0))
    assert "new.csv, line 3" in output


def test_text_targets_are_classes(nnkit_cli, train):
    succeed(nnkit_cli, FIT.replace("y", "side --inputs a,b"), "predict model train.csv -o out.csv")
    assert pd.read_csv("out.csv")["side_predicted"].tolist() == train["side"].tolist()


def test_several_targets_with_deviations(nnkit_cli, train):
    fit = "fit train.csv --target y,a --inputs b --model rbf-lsq -o model"
    succeed(nnkit_cli, fit, "predict model train.csv --std -o out.csv")
    result = pd.read_csv("out.csv")
    assert list(result)[4:] == ["y_predicted", "a_predicted", "y_std", "a_std"]
    assert (result["y_std"] > 0).all()


def test_settings_take_their_parameters_types(nnkit_cli, train):
    settings = "--set hidden_layer_sizes=4,3 --set tol=1e-3 --set shuffle=False --set max_iter=2"
    succeed(nnkit_cli, FIT.replace("knn", f"mlp {settings} --read decimal=."))
    wanted = {"hidden_layer_sizes": [4, 3], "tol": 1e-3, "shuffle": False, "max_iter": 2}
    assert nnkit.load("model").changed_params() == wanted


def test_a_model_saved_from_python(nnkit_cli, train, base):
    nnkit.save(nnkit.create("knn").fit(*base), "model")
    assert "takes 2 inputs" in nnkit_cli("predict model train.csv -o out.csv").output
    succeed(nnkit_cli, "predict model train.csv --inputs a,b -o out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["value"], train["y"])


def test_sparse_rows(nnkit_cli):
    Path("rows.svm").write_text("1 1:1 2:1\n1 1:2 2:1\n-1 8:1 9:1\n-1 9:2\n")
    fit = "fit rows.svm --target label --model knn --set task=classification -o model"
    succeed(nnkit_cli, fit, "predict model rows.svm -o out.csv")
    assert Path("out.csv").read_text() == "label,label_predicted\n1,1\n1,1\n-1,-1\n-1,-1\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (FIT.replace("target y", "target sid"), "Did you mean 'side'"),
        (FIT.replace("-o model", "-o ./train.csv"), "also an input"),
        (f"{FIT} --set n_neighbors=many", "n_neighbors must be"),
        ("fit train.csv --target side --model rbf-local -o model", "a model that classifies"),
        ("predict train.csv train.csv -o out.csv", "not an nnkit model"),
        ("predict model train.csv -o model", "also an input"),
        ("predict model train.csv -o out.xlsx", "written as CSV"),
        ("predict model train.csv -o out.csv.gz", "written as CSV"),
        ("predict model train.csv --inputs a -o out.csv", "takes 3 inputs"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(nnkit_cli, train, line, message):
    succeed(nnkit_cli, FIT)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = nnkit_cli(line)
    assert result.exit_code and message in result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_predictions_keep_what_is_known_of_the_table(tmp_path):
    (path := tmp_path / "in.csv").write_text("x,elevation,v\nkm,ft,mm\n0,100,1\n1,300,2\n")
    frame = nnkit.read(path, day_first=True)
    frame.attrs["mine"] = [1]
    model = fit_table(nnkit.create("knn"), frame, "v")
    assert predict_table(model, frame).attrs == frame.attrs
    for given in (frame, Table.of(frame)):
        result = Table.of(predict_table(model, given))
        assert (result.units_of("elevation"), result.day_first) == ("ft", True)


def test_a_repeated_name_is_refused_only_if_it_is_used(train, tmp_path):
    table = train.assign(c=1.0, d=2.0).rename(columns={"c": "note", "d": "note"})
    model = fit_table(nnkit.create("knn"), table, "y", ["a", "b"])
    assert list(predict_table(model, table)) == [*table, "y_predicted"]

    def study(**keys):
        data = {"table": table, "target": "y", **keys}
        return nnkit.run({"data": data, "models": "knn", "report": False}, tmp_path / "out")

    for keys in ({"inputs": ["a"]}, {"ignore": ["note"]}):
        assert study(**keys)["rmse"].notna().all()
    for use in (
        lambda: fit_table(nnkit.create("knn"), table, "y"),
        lambda: fit_table(nnkit.create("knn"), table, "note", ["a"]),
        lambda: predict_table(model, table, ["a", "note"]),
        lambda: study(inputs=["note"]),
        lambda: study(inputs=["a"], split={"method": "group", "column": "note"}),
        lambda: nnkit.grid(table, value="y", x="a", y="b"),
    ):
        with pytest.raises(nnkit.InputError, match="more than one column named 'note'"):
            use()


@pytest.mark.parametrize("command", [FIT, "grid train.csv --value y -o out.nc"])
@pytest.mark.parametrize("flag", ["--set", "--read"])
def test_a_setting_without_a_value_is_a_usage_error(nnkit_cli, command, flag):
    result = nnkit_cli(f"{command} {flag} foo")
    assert result.exit_code == 2 and "write NAME=VALUE, not 'foo'" in result.output


def test_missing_inputs_are_imputed_in_fitting_and_predicting(nnkit_cli, train):
    train.loc[:9, "a"] = train.loc[5, "side"] = train.loc[20, "y"] = np.nan
    train.to_csv("train.csv", index=False)
    output = succeed(nnkit_cli, FIT, "predict model train.csv -o out.csv")
    assert "Fitting 49 rows" in output and "inputs of 10 row(s)" in output
    np.testing.assert_allclose(pd.read_csv("out.csv")["y_predicted"].drop(20), train["y"].drop(20))


def test_sparse_rows_are_imputed_as_dense_ones_are():
    X = np.array([[0, np.nan, np.nan], [2, 4, np.nan], [0, 6, np.nan]])
    wanted = [[0, 5, 0, 1], [2, 4, 0, 0], [0, 6, 0, 0]]
    assert Imputer.of(X).apply(X).tolist() == wanted
    assert Imputer.of(csr_array(X)).apply(csr_array(X)).toarray().tolist() == wanted


@pytest.mark.parametrize("flag", ["--categorical code", "--read text=code"])
def test_codes_can_be_declared_categories(nnkit_cli, flag):
    Path("train.csv").write_text("code,y\n1,5.5\n2,-3\n3,8\n")
    Path("new.csv").write_text("code,other\n2.0,a\n3.0,b\n")
    succeed(nnkit_cli, f"{FIT} {flag} --set n_neighbors=1", "predict model new.csv -o out.csv")
    assert nnkit.load("model").columns_["inputs"] == {"code": ["1", "2", "3"]}
    assert pd.read_csv("out.csv")["y"].tolist() == [-3, 8]
