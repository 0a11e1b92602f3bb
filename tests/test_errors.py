"""An error carries its settings as data, and each front end spells them its own way."""

import ast
import pickle
import re
from pathlib import Path

import pandas as pd
import pytest

import nnkit
from nnkit.experiment.config.spelling import message_of
from nnkit.fitting import fit_table, predict_table

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("text", "in_python", "in_command", "in_config"),
    [
        ("a,b,v\n1,2,3\n", "`lon` and `lat`", "--lon and --lat", "`lon` and `lat`"),
        ("lon,lat,v\n500,900,3\n", "`planar=True`", "give --planar", "`planar: true`"),
        (
            "x,y,v,date\n1,2,3,01/02/2024\n",
            "`day_first=True` or `day_first=False`. If the column is not time, give `time='none'`",
            "--day-first or --no-day-first. If the column is not time, give --time none",
            "`day_first: true` or `day_first: false`. If the column is not time, give `time: none`",
        ),
        (
            'x,y,v\n1,2,"1,234"\n',
            "`reader_options={'decimal': ','}`",
            "--read decimal=,",
            '`reader_options: {decimal: ","}`',
        ),
    ],
)
def test_each_front_end_spells_a_setting(nnkit_cli, text, in_python, in_command, in_config):
    Path("in.csv").write_text(text)
    Path("job.yaml").write_text("grid: {file: in.csv, value: v, output: out.nc}")
    with pytest.raises(nnkit.InputError, match=re.escape(in_python)):
        nnkit.grid("in.csv", value="v")
    assert in_command in nnkit_cli("grid in.csv --value v -o out.nc").output
    for command in ("check", "run"):
        assert in_config in nnkit_cli(f"{command} job.yaml").output
    with pytest.raises(nnkit.InputError, match=re.escape(in_config)):
        nnkit.run("job.yaml")


def test_remarks_are_spelt_too(nnkit_cli):
    Path("in.csv").write_text("x,y,elevation,v\n0,0,10,1\n1,1,20,2\n")
    assert "Without --terrain" in nnkit_cli("grid in.csv --value v -o out.nc").output


def test_the_setting_at_fault_is_known_and_survives_a_worker():
    with pytest.raises(nnkit.InputError) as caught:
        nnkit.grid({"x": [0], "y": [0], "v": [1]}, value="v", elevation="x2")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.setting, str(copy)) == ("elevation", str(caught.value))


def test_only_the_command_line_knows_its_flags():
    sources = [*(ROOT / "nnkit").rglob("*.py"), *(ROOT / "plugins").rglob("*.py")]
    texts = [
        (path.name, node.value)
        for path in sources
        if "cli" not in path.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if "\n" not in node.value and not node.value.endswith(".")  # not docstrings
    ]
    assert len(texts) > 1000
    assert [found for found in texts if re.search(r"(^| )--[a-z]", found[1])] == []


def test_the_innermost_setting_is_at_fault(tmp_path, registry):
    class Picky(nnkit.Reader):
        def read(self, path):
            raise nnkit.InputError("no such sheet", setting="sheet")

    nnkit.register("picky", Picky)
    (path := tmp_path / "in.csv").write_text("x,y,v\n0,0,1\n")
    for settings, blamed in [
        ({"model": "knn", "parameters": {"n_neighbors": -1}}, ("parameters", "n_neighbors")),
        ({"model": "absent"}, ("model",)),
        ({"reader": "picky"}, ("file", "sheet")),
        ({"reader_options": {"separator": "ab"}}, ("reader_options", "separator")),
    ]:
        with pytest.raises(nnkit.NnkitError) as caught:
            nnkit.grid(path, value="v", **settings)
        assert (caught.value.setting, caught.value.blamed) == (blamed[-1], blamed)


def test_spelling_an_error_leaves_it_alone():
    error = nnkit.InputError("give ", nnkit.Setting("planar", True))
    assert message_of(error) == "give `planar: true`"
    assert error.text(lambda setting: setting.name) == "give planar"
    assert str(error) == "give `planar=True`"


def test_a_configs_remarks_name_its_keys(nnkit_cli):
    Path("in.csv").write_text("x,y,elevation,v\n0,0,10,1\n1,1,20,2\n")
    Path("job.yaml").write_text("grid: {file: in.csv, value: v, output: out.nc}")
    assert "Without `terrain`" in nnkit_cli("run job.yaml").output


def test_a_models_parameters_are_spelt_too(nnkit_cli):
    Path("in.csv").write_text("x,v\n0,a\n1,b\n")
    output = nnkit_cli("fit in.csv --target v --model knn --set method=linear -o m").output
    assert "--set method=linear needs --set task=regression" in output


@pytest.mark.parametrize("setting", ["at", "stations", "terrain"])
def test_only_the_reports_are_offered_reader_options(nnkit_cli, setting):
    Path("in.csv").write_text("station,x,y,v\na,1,2,3\n")
    Path("other.csv").write_text('station,x,y,elevation\na,1,2,"1,234"\n')
    output = nnkit_cli(f"grid in.csv --value v --{setting} other.csv -o out.nc").output
    assert f"`decimal='.'`. For --{setting}, that takes Python" in output
    assert "--read" not in output


def test_no_error_writes_a_settings_value_as_text():
    sources = [*(ROOT / "nnkit").rglob("*.py"), *(ROOT / "plugins").rglob("*.py")]
    texts = [
        (path.name, part.value)
        for path in sources
        if "_lsq" not in path.name
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).endswith(("InputError", "FitError"))
        for part in ast.walk(node)
        if isinstance(part, ast.Constant) and isinstance(part.value, str)
    ]
    assert len(texts) > 200
    assert [
        found for found in texts if re.search(r"\w(='|=True|=False|: true|: false)", found[1])
    ] == []


GRID = "grid:\n  file: in.csv\n  value: v\n  output: out.csv\n  "
STUDY = "data:\n  file: in.csv\n  target: v\nmodels: knn\n"
TWO = (
    "data:\n- {file: in.csv, target: v, name: a, split: {folds: 2}}\n- {file: in.csv, target: v}\n"
)


@pytest.mark.parametrize(
    ("config", "cited"),
    [
        (GRID + "elevation: station", "5: grid.elevation: "),
        (GRID + "lon: station", "5: grid.lon: "),
        (GRID + "y: station\n  x: lon", "5: grid.y: "),
        (GRID + "findings: in.csv", "5: grid.findings: "),
        (GRID + "findings: out.csv", "5: grid.findings: "),
        (GRID + "findings: job.yaml", "5: grid.findings: "),
        (GRID + "columns: [a, b]", "5: grid.columns: "),
        (GRID + "reader_options: {columns: [a, b]}", "5: grid.reader_options: "),
        (STUDY + "split: {method: group, column: q}", "5: split: "),
        (STUDY + "split: {folds: 500}", "5: split: "),
        (STUDY + "metric: accuracy", "5: metric: "),
        (TWO + "models: knn\nsplit: {folds: 500}", "5: split: for data set 'in': "),
        (TWO.replace("2", "500") + "models: knn\nsplit: {folds: 2}", "2: data.0.split: "),
    ],
)
def test_a_config_is_cited_at_the_key_at_fault(nnkit_cli, config, cited):
    rows = "".join(f"s{n},{n},{n % 3},{n / 7}\n" for n in range(10))
    Path("in.csv").write_text("station,lon,lat,v\n" + rows)
    Path("job.yaml").write_text(config)
    assert f"Error: job.yaml:{cited}" in nnkit_cli("check job.yaml").output


@pytest.mark.parametrize(
    ("sound", "faulty", "in_command", "in_config", "for_frame"),
    [
        ("4", "mq", "--missing", "{missing: ...}", r"read\(..., missing=...\)`.* with NaN"),
        (
            "2024-01-02",
            "01/02/2024",
            "--read day_first=true",
            "{day_first: true}",
            r"read\(..., day_first=True\)`.*as_times",
        ),
    ],
)
def test_a_frame_is_offered_no_reader_options(
    nnkit_cli, sound, faulty, in_command, in_config, for_frame
):
    good = pd.DataFrame({"a": [sound] * 6, "v": [0.5, 1, 2, 3, 4, 5]})
    bad = good.assign(a=[sound] * 5 + [faulty])
    good.to_csv("good.csv", index=False)
    bad.to_csv("bad.csv", index=False)

    def study(**source):
        nnkit.run({"data": {"target": "v", **source}, "models": "knn"})

    for call in (
        lambda: fit_table(nnkit.create("knn"), bad, "v"),
        lambda: predict_table(fit_table(nnkit.create("knn"), good, "v"), bad),
        lambda: study(table=bad),
        lambda: study(file="good.csv", test={"table": bad}),
    ):
        with pytest.raises(nnkit.InputError, match=for_frame):
            call()
    with pytest.raises(nnkit.InputError, match=re.escape(f"`options: {in_config}`")):
        study(table=good, test={"file": "bad.csv"})
    assert in_command in nnkit_cli("fit bad.csv --target v --model knn -o m").output


def test_a_remedy_reads_as_a_sentence_with_a_flag_in_it(nnkit_cli):
    Path("in.txt").write_text("a b c\n1 2 3\n10 20\n100 200 300\n4 5 6\n")
    output = nnkit_cli("fit in.txt --target c --model knn -o m").output
    assert "the columns with --read columns=..." in output
