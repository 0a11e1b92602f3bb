"""What `help` shows: every parameter, and examples that run."""

import doctest
import inspect
from importlib import import_module

import pytest

import nnkit
from nnkit import host
from nnkit.contracts import PUBLISHED
from nnkit.experiment.config.sections import Config
from nnkit.gridding import GridSettings

MODELS = [plugin.cls for plugin in host.plugins("model") if plugin.distribution == "nnkit"]
WITH_EXAMPLES = [
    *(nnkit.grid, nnkit.run, nnkit.check, nnkit.load_results, nnkit.create, nnkit.register),
    *(nnkit.read, nnkit.save, nnkit.param, nnkit.fitting.fit_table, nnkit.tables.as_times),
    *MODELS,
]


def entries(documented):
    return {line.split(" :")[0].lstrip("*") for line in inspect.getdoc(documented).splitlines()}


@pytest.mark.parametrize(
    "call", [*WITH_EXAMPLES, nnkit.load, nnkit.fitting.predict_table, nnkit.tables.Table]
)
def test_every_parameter_is_described(call):
    names = set(inspect.signature(call).parameters)
    assert names and names <= entries(call)


def test_the_declarations_reach_the_help():
    assert list(inspect.signature(nnkit.grid).parameters)[1:] == list(GridSettings.model_fields)
    assert GridSettings.model_fields["resolution"].description in nnkit.grid.__doc__
    assert set(Config.model_fields) <= entries(nnkit.run)


@pytest.mark.usefixtures("registry")
@pytest.mark.parametrize("call", WITH_EXAMPLES)
def test_the_example_runs(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(call.__doc__, {}, call.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("module", PUBLISHED)
def test_what_is_published_has_a_docstring(module):
    members = {name: getattr(import_module(module), name) for name in import_module(module).__all__}
    calls = {k: v for k, v in members.items() if inspect.isfunction(v) or inspect.isclass(v)}
    assert members and [name for name, call in calls.items() if not call.__doc__] == []
