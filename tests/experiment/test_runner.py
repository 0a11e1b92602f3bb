import inspect

import pytest

import nnkit
from nnkit.experiment.config.sections import Config
from nnkit.experiment.runner import prepare


@pytest.mark.parametrize("name", ["run", "check", "load_results"])
def test_help_lists_every_parameter(name):
    function = getattr(nnkit, name)
    assert set(inspect.signature(function).parameters) <= set(inspect.getdoc(function).split("\n"))


def test_help_lists_every_key_of_a_config():
    assert [key for key in Config.model_fields if f"\n{key} : " not in nnkit.run.__doc__] == []


def test_a_jobs_results_can_be_read_after_it_ends(table):
    job = prepare({"data": {"table": table, "target": "v"}, "models": "knn", "report": False})
    assert len(job.compare().predictions()) == 2 * len(table)
