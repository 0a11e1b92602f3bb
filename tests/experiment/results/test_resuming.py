"""Nothing is lost to a failure, a kill or a later run."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nnkit
from nnkit.experiment.results import report, store
from nnkit.experiment.trials import provenance

THREE = """
    data: {file: t.csv, target: v}
    report: false
    models:
      - {model: spy, name: first}
      - {model: spy, name: second, parameters: {fault: %s}}
      - {model: spy, name: third, parameters: {offset: 1}}
"""
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # which cannot be caught on Windows
KILLED_RUN = """
import itertools, os, sys
from nnkit.experiment import runner

run_trial, numbers = runner.run_trial, itertools.count(1)

def run_or_die(*arguments):
    if next(numbers) == int(sys.argv[1]):
        os.kill(os.getpid(), int(sys.argv[2]))
    return run_trial(*arguments)

runner.run_trial = run_or_die
runner.run("c.yaml", "killed")
"""
TIMELESS = ["data", "model", "seed", "fold", "status", "rmse", "mae", "r2", "trial"]
SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "RuntimeError: out of luck"), ("nan", "NaN")]
)
def test_the_other_models_finish_and_the_exit_is_not_zero(command, spy, fault, cause):
    result = command("run", THREE % fault, "-o", "out")
    trials = pd.read_csv("out/trials.csv")
    failed = trials.query("status == 'failed'")
    assert (result.exit_code, len(trials), set(failed["model"])) == (1, 20, {"second"})
    assert failed["error"].str.contains(cause).all()
    assert cause in result.output
    assert "5 of 5 failed" in result.output
    spy.clear()
    command("run", THREE % fault, "-o", "out")
    assert {call["fault"] for call in spy} == {fault}


def test_a_rerun_after_ctrl_c_does_only_what_is_missing(command, spy):
    result = command("run", THREE % "interrupt", "-o", "out")
    assert result.exit_code == 1
    assert "again to resume" in result.output
    assert nnkit.load_results("out").trials["status"].value_counts().to_dict() == {
        "pending": 18,
        "ok": 2,
    }
    spy.clear()
    assert command("run", THREE % "interrupt", "-o", "out").exit_code == 0
    assert len(spy) == 14


def test_only_what_changed_runs_again(study, spy, table, monkeypatch):
    def fits(models="spy", **settings):
        spy.clear()
        study(models, **settings)
        return len(spy)

    assert fits() >= 5
    assert fits() == fits({"model": "spy", "name": "renamed"}, metric="mae") == 0
    assert fits(seeds=2) == 5
    assert fits(["spy", {"model": "spy", "parameters": {"offset": 1}}]) == 5
    assert fits(split={"folds": 4}) == 4
    assert fits(data={"scale": "minmax"}) == 5
    table.loc[0, "a"] += 1e-9
    assert fits() == 5
    monkeypatch.setattr(provenance, "library_versions", lambda: {"nnkit": "later"})
    assert fits() == 5


def test_an_earlier_runs_results_are_kept(study):
    first = study("knn")
    table = Path("out/ranking.md").read_text()
    study("adaline")
    [earlier] = Path("out/earlier").iterdir()
    assert (earlier / "ranking.md").read_text() == table
    pd.testing.assert_frame_equal(nnkit.load_results(earlier).trials, first)
    assert "adaline" in Path("out/ranking.md").read_text()


def test_files_that_are_not_its_own_are_never_overwritten(study, table):
    Path("out").mkdir()
    table.to_csv("out/trials.csv", index=False)
    with pytest.raises(nnkit.InputError, match="not from an nnkit run"):
        study()
    with pytest.raises(nnkit.InputError, match="also an input"):
        study(data={"table": None, "file": "out/trials.csv"})
    with pytest.raises(nnkit.InputError, match="a file is in the way"):
        study(output="out/trials.csv")
    assert list(pd.read_csv("out/trials.csv")) == ["a", "b", "v"]


def test_two_runs_cannot_share_a_folder(study):
    study()
    with (
        store.opened(Path("out"), write=True),
        pytest.raises(nnkit.InputError, match="another run"),
    ):
        study("adaline")


def test_only_a_lock_is_taken_for_another_run(tmp_path):
    with (
        pytest.raises(nnkit.InputError, match=r"cannot use.*no such table"),
        store.opened(tmp_path, write=True) as saved,
    ):
        saved.database.execute("select * from locked")


def test_a_killed_run_ends_as_if_it_never_was(table):
    table.to_csv("t.csv", index=False)
    Path("c.yaml").write_text(
        "{data: {file: t.csv, target: v}, models: adaline, seeds: 4, report: false}"
    )
    for fatal_trial, done in [(8, 7), (14, 20)]:
        child = subprocess.run([sys.executable, "-c", KILLED_RUN, str(fatal_trial), str(KILL)])
        assert child.returncode == (KILL if sys.platform == "win32" else -KILL)
        statuses = nnkit.load_results("killed").trials["status"]
        assert statuses.value_counts().to_dict() == {"ok": done, "pending": 40 - done}
    resumed, whole = nnkit.run("c.yaml", "killed"), nnkit.run("c.yaml", "whole")
    pd.testing.assert_frame_equal(resumed[TIMELESS], whole[TIMELESS], check_exact=True)
    assert Path("killed/predictions.csv").read_bytes() == Path("whole/predictions.csv").read_bytes()


@pytest.mark.parametrize("where", ["jobs", "scheduler"])
def test_workers_give_the_same_metrics_though_one_is_killed(
    study, registry, request, tmp_path, where
):
    marker, parent = tmp_path / "killed", os.getpid()

    class Fragile(nnkit.Model):
        def _fit(self, X, Y, weights):
            if os.getpid() != parent and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), KILL)

        def _predict(self, X):
            return X[:, :1]

    nnkit.register("fragile", Fragile)
    mlp = {"model": "mlp", "parameters": {"max_iter": 5}, "tune": {"alpha": [0.1, 1]}}
    value = 2 if where == "jobs" else request.getfixturevalue("cluster").scheduler_address
    serial = study(["knn", mlp, "fragile"], output="serial", seeds=2)
    spread = study(["knn", mlp, "fragile"], output="spread", seeds=2, **{where: value})
    assert marker.exists()
    assert set(spread["status"]) == {"ok"}
    pd.testing.assert_frame_equal(spread[TIMELESS], serial[TIMELESS], check_exact=True)


def test_the_manifest_repeats_the_run(command):
    command(
        "run", "data: {file: t.csv, target: v}\nmodels: knn\nreport: false", "-s", "split=holdout"
    )
    first = nnkit.load_results("results/study")
    assert first.manifest["data"][0]["files"] == {"t.csv": provenance.file_hash(Path("t.csv"))}
    assert first.manifest["versions"]["nnkit"] == nnkit.__version__
    again = nnkit.run(first.manifest["config"], "again")
    pd.testing.assert_frame_equal(again[TIMELESS], first.trials[TIMELESS])


@pytest.mark.parametrize("version", range(1, store.FORMAT + 1))
def test_folders_of_every_format_open_and_take_new_runs(study, version):
    shutil.copytree(SAVED / f"format-{version}", "out")
    results = nnkit.load_results("out")
    written = pd.read_csv("out/ranking.csv")
    assert results.ranking["model"].tolist() == written["model"].tolist()
    assert results.ranking["high"].tolist() == pytest.approx(written["high"].tolist())
    assert len(results.predictions()) == results.trials["test_rows"].sum()
    assert len(results.left_out) == version - 1 and len(results.summary) == 2
    report.write_report(results, Path("page.html"))
    study()
    [earlier] = Path("out/earlier").iterdir()
    pd.testing.assert_frame_equal(nnkit.load_results(earlier).trials, results.trials)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("run.json", json.dumps({"format": store.FORMAT + 1}), "later nnkit"),
        ("run.json", "[", "no readable run.json"),
        ("trials.sqlite", "not a database" * 20, "cannot use"),
    ],
    ids=["later", "manifest", "store"],
)
def test_later_or_damaged_folders_are_refused_and_left_alone(study, name, content, message):
    study()
    Path("out", name).write_text(content)
    for attempt in (study, lambda: nnkit.load_results("out")):
        with pytest.raises(nnkit.InputError, match=message):
            attempt()
    assert Path("out", name).read_text() == content


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data.replace(b'"ok"', b"~ok~")]
)
def test_a_store_that_is_cut_short_or_garbled_is_named(tmp_path, damage):
    data = {"reader": "function", "options": {"samples": 30}, "target": "value"}
    nnkit.run({"data": data, "models": "knn", "report": False}, folder := tmp_path / "results")
    (folder / store.FILE_NAME).write_bytes(damage((folder / store.FILE_NAME).read_bytes()))
    with pytest.raises(nnkit.InputError, match=r"trials.sqlite: it is (cut short|damaged)"):
        nnkit.load_results(folder)


def test_fresh_runs_every_trial_again(command, spy):
    config = "data: {file: t.csv, target: v}\nmodels: spy\nreport: false"
    for arguments, fits in [((), 5), ((), 0), (("--fresh",), 5)]:
        spy.clear()
        assert command("run", config, *arguments).exit_code == 0
        assert fits <= len(spy) <= 2 * fits  # a fit that imports something is timed again
