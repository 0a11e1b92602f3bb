import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import nnkit
from nnkit.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(rng):
    X = rng.random((60, 2))
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "v": np.sin(4 * X[:, 0]) + X[:, 1] + 2})


@pytest.fixture
def spy(registry):
    """Registers "spy", which predicts its last input plus `offset`. Gives the calls made to it."""
    calls = []

    class Spy(nnkit.Model):
        offset: float = nnkit.param(0.0, "Added to predictions.")
        fault: str = nnkit.param("", "How to fail.")
        scaling: str = nnkit.param("auto", "Unused.")
        random_state: int = nnkit.param(0, "Unused.")

        def _fit(self, X, Y, weights):
            calls.append({"X": X.copy(), "Y": Y.copy(), "weights": weights, **self.get_params()})
            if self.fault == "raise":
                raise RuntimeError("out of luck")
            if self.fault == "interrupt" and not Path("interrupted").exists():
                Path("interrupted").touch()
                raise KeyboardInterrupt

        def _map_params(self, axes):
            return {"scaling": "none"}

        def _predict(self, X):
            return X[:, -1:] + (np.nan if self.fault == "nan" else self.offset)

    nnkit.register("spy", Spy)
    return calls


@pytest.fixture
def study(table):
    """Runs a config without a report. `data` adds to a section for the table, with target v."""

    def run(models="knn", data=(), output="out", jobs=1, scheduler=None, **settings):
        section = {"table": table, "target": "v", **dict(data)}
        config = {"data": section, "models": models, "report": False, **settings}
        return nnkit.run(config, output, jobs=jobs, scheduler=scheduler)

    return run


@pytest.fixture
def command(table):
    """Runs `nnkit VERB study.yaml` on this YAML, beside t.csv."""

    def invoke(verb, text, *arguments):
        table.to_csv("t.csv", index=False)
        Path("study.yaml").write_text(textwrap.dedent(text), encoding="utf-8")
        arguments = [verb, "study.yaml", *arguments]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke
