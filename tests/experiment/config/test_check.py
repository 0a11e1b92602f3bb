import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import nnkit
from nnkit.cli import main
from nnkit.experiment.config.loading import load
from nnkit.experiment.trials import provenance

SOUND = "data: {file: t.csv, target: v}\nmodels: [knn]\n"


def test_every_problem_is_listed_with_its_line_and_nothing_is_fitted(command, spy):
    result = command(
        "check",
        """\
        data:
          - file: t.csv
            target: vv
            inputs: [a, c]
          - file: absent.csv
            target: v
          - reader: function
            options: {sample: 10}
            target: value
        models:
          - spy
          - mpl
          - model: knn
            parameters:
              n_neighbours: 3
            sweep:
              weights: [uniform, equal]
            tuen: {}
        seeds: 1
        seeds: 2
        split: {folds: 1}
        """,
    )
    found = dict(re.findall(r"study.yaml:(\d+): (.*)", result.output))
    expected = {
        "3": "Did you mean 'v'",
        "4": "no column 'c'",
        "5": "absent.csv does not exist",
        "8": "Did you mean 'samples'",
        "12": "Did you mean 'mlp'",
        "15": "Did you mean 'n_neighbors'",
        "17": "not 'equal'",
        "18": "Did you mean 'tune'",
        "20": "repeated from line 19",
        "21": "greater than or equal to 2",
    }
    assert list(found) == list(expected)
    assert all(expected[line] in found[line] for line in expected)
    assert (result.exit_code, spy) == (1, [])


def test_a_sound_config_is_described_and_nothing_is_written(command):
    result = command("check", SOUND)
    assert "regression of v from a, b; 60 samples; kfold split" in result.output
    assert "10 trials" in result.output
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": "perceptron"}, "perceptron does not do regression"),
        ({"models": "rfnn"}, "needs rows in order"),
        ({"models": ["knn", "knn"]}, "'knn' is taken"),
        ({"models": {"model": "knn", "only": "tabel"}}, "Did you mean 'table'"),
        ({"models": {"model": "scipy-rbf", "parameters": {"kernel": "gaussian"}}}, "epsilon"),
        ({"split": {"method": "kfold", "column": "a"}}, "not column"),
        ({"split": {"folds": 61}}, "needs 61 rows, and there are 60"),
        ({"split": "stratified"}, "needs classes"),
        ({"metric": "accuracy"}, "does not score regression"),
        ({"data": {"inputs": ["a", "v"]}}, "as well as a target"),
        ({"data": {"series": {}}, "split": "kfold"}, "future"),
        ({"data": {"series": {"lags": 70}}}, "no 71 rows in a row"),
        ({"data": {"series": {"lags": 2, "horizon": 2, "steps": 2}}}, "multiples"),
        ({"data": {"series": {}, "inputs": ["v"]}}, "an input already"),
        ({"data": {"series": True}}, "as in {lags: 3}"),
        ({"split": 5}, "as in {folds: 5}"),
        ({"models": {"knn": {"n_neighbors": 3}}}, "as in {model: knn, parameters"),
        ({"models": "SVR"}, "model: sklearn, parameters: {estimator: SVR}"),
        ({"models": {"model": "knn", "parameters": {"n_neighbors": [1, 2]}}}, "under `sweep`"),
        ({"models": {"model": "sklearn", "tune": {"options.tol": [-1]}}}, "'tol'"),
        ({"seeds": [1, 1]}, "repeated"),
        ({"report": "no"}, "expected true or false"),
    ],
)
def test_problems_are_found_before_the_run(study, changes, message):
    with pytest.raises(nnkit.InputError, match=message):
        study(**changes)
    assert not Path("out").exists()


def test_a_transform_must_suit_the_targets(study, table):
    with pytest.raises(nnkit.InputError, match="target of -1: no log"):
        study(
            data={
                "table": table.assign(v=table["v"].mask(table.index == 3, -1)),
                "transform": "log",
            }
        )


def test_a_generator_may_not_test_on_its_training_rows():
    data = {"reader": "function", "target": "value", "test": {"options": {"samples": 50}}}
    with pytest.raises(nnkit.InputError, match="repeat the training rows"):
        nnkit.check({"data": data, "models": "knn"})


def test_memory_is_checked_for_each_job(monkeypatch):
    monkeypatch.setattr(provenance, "memory_bytes", lambda: 2**30)
    data = {"reader": "function", "options": {"samples": 10_000}, "target": "value"}
    nnkit.check({"data": data, "models": "scipy-rbf"})
    with pytest.raises(nnkit.InputError, match=r"needs about 0.5 GiB for 8,000 rows"):
        nnkit.check({"data": data, "models": "scipy-rbf"}, jobs=4)


@pytest.mark.parametrize(("key", "limit"), [("sweep", "100,000"), ("tune", "1,000,000")])
def test_a_huge_sweep_is_refused_before_it_is_expanded_or_data_is_read(key, limit):
    grid = dict.fromkeys(["alpha", "tol", "momentum", "max_iter"], range(1000))
    config = {"data": {"file": "absent.csv", "target": "v"}, "models": {"model": "mlp", key: grid}}
    with pytest.raises(nnkit.InputError, match=f"^config: .* the limit is {limit}$"):
        nnkit.check(config)


def test_a_huge_file_is_refused(command):
    assert "limit of 256,000 bytes" in command("check", SOUND + "#" * 300_000).output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_configs_saved_on_windows_read_alike(encoding):
    Path("c.yaml").write_text(f"name: Zürich\n{SOUND}", encoding=encoding, newline="\r\n")
    study, _ = load("c.yaml")
    assert study.title == "Zürich"


def test_overrides_reach_into_shorthands(command):
    settings = ["models.knn.sweep.n_neighbors=[1, 2, 3]", "split.folds=2", "data.0.inputs=b"]
    result = command("check", SOUND + "split: kfold", *(f"--set={text}" for text in settings))
    assert "from b;" in result.output
    assert "8 trials" in result.output


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seeds", "KEY=VALUE"),
        ("seed=2", "override of seed: no such key. Did you mean 'seeds'"),
        ("models.kn.name=x", "Did you mean 'knn'"),
        ("data.0.file.x=1", "is one value"),
    ],
)
def test_wrong_overrides_are_named(command, override, message):
    result = command("check", SOUND, "--set", override)
    assert result.exit_code == 1
    assert message in result.output


def test_paths_start_at_the_config(table):
    Path("elsewhere").mkdir()
    table.to_csv("elsewhere/t.csv", index=False)
    Path("elsewhere/c.yaml").write_text(SOUND + "report: false")
    nnkit.run("elsewhere/c.yaml")
    assert Path("elsewhere/results/c/trials.csv").exists()


def test_the_schema_knows_each_plugins_parameters(spy):
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    section = schema["$defs"]["ModelSection"]
    rules = {
        rule["if"]["properties"]["model"]["enum"][0]: rule["then"] for rule in section["allOf"]
    }
    assert {"knn", "spy"} <= set(section["properties"]["model"]["enum"])
    assert rules["spy"]["properties"]["sweep"]["properties"]["offset"]["items"]["type"] == "number"
    references = set(re.findall(r'"#/\$defs/([^"]+)"', json.dumps(schema)))
    assert {"model.nnkit.knn", "reader.nnkit.csv"} <= references <= set(schema["$defs"])


def test_the_reference_page_lists_every_key():
    page = (Path(__file__).parents[3] / "docs" / "config.md").read_text(encoding="utf-8")
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    sections = [
        schema,
        *(schema["$defs"][n] for n in ("DataSection", "ModelSection", "Split", "SeriesSection")),
    ]
    assert [key for s in sections for key in s["properties"] if f"| `{key}` |" not in page] == []
