import signal
import sys

import pytest
from click.testing import CliRunner

import nnkit
from nnkit.cli import main
from nnkit.experiment.trials import trial


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("a,v\n" + "".join(f"{n**0.5},{n / 7}\n" for n in range(30)))
    (tmp_path / "s.yaml").write_text(
        "data: {file: t.csv, target: v}\nmodels: [knn]\nreport: false\n"
    )
    return lambda: CliRunner().invoke(main, ["run", "s.yaml"])


def interrupt_once(monkeypatch, action):
    attempt, calls = trial._attempt, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            action()
        return attempt(*arguments)

    monkeypatch.setattr(trial, "_attempt", interrupted)
    return calls


def test_sigterm_in_a_trial_stops_the_run_and_fails_no_trial(run, monkeypatch):
    calls = interrupt_once(monkeypatch, lambda: signal.raise_signal(signal.SIGTERM))
    assert (run().exit_code, len(calls)) == (128 + signal.SIGTERM, 2)
    assert run().exit_code == 0
    assert len(calls) == len(nnkit.load_results("results/s").trials) + 1


def test_a_plugin_that_exits_fails_only_its_trial(run, monkeypatch):
    interrupt_once(monkeypatch, lambda: sys.exit(143))
    run()
    assert (nnkit.load_results("results/s").trials["status"] == "failed").sum() == 1
