"""Messages name settings as a config takes them, at the key that is at fault."""

from pathlib import Path

import pytest

import nnkit
from nnkit import Setting
from nnkit.experiment import grid_section
from nnkit.experiment.config.spelling import in_study


@pytest.mark.parametrize(
    ("setting", "study", "grid"),
    [
        (Setting("time", "none"), "time: none", "time: none"),
        (Setting("time", "null"), 'time: "null"', 'time: "null"'),
        (Setting("lon"), "lon", "lon"),
        (
            Setting("decimal", ",", "reader"),
            'options: {decimal: ","}',
            'reader_options: {decimal: ","}',
        ),
        (Setting("day_first", False, "reader"), "options: {day_first: false}", "day_first: false"),
        (Setting("missing", of="reader"), "options: {missing: ...}", "missing"),
        (Setting("tol", 0.1, "model"), "parameters: {tol: 0.1}", "parameters: {tol: 0.1}"),
    ],
)
def test_each_section_spells_a_setting_its_own_way(setting, study, grid):
    assert (in_study(setting), grid_section.spelling(setting)) == (f"`{study}`", f"`{grid}`")


def test_a_shared_message_is_spelt_for_the_config(command):
    Path("d.csv").write_text("date,v\n01/02/2024,1.5\n02/03/2024,2.5\n")
    output = command("check", "data: {file: d.csv, target: v, series: {}}\nmodels: knn").output
    assert "study.yaml:1: data.0.time: " in output
    assert "`options: {day_first: true}`" in output
    assert "`time: none`" in output


def test_a_commands_own_options_are_still_spelt_as_options(command):
    assert "--jobs must be" in command("check", "", "--jobs", "5000").output


def test_a_parameter_is_not_taken_for_the_sections_key_of_that_name(study, registry):
    class Fussy(nnkit.Model):
        scale: float = nnkit.param(1.0, "Named as a key of a model section is.")

        def check_params(self):
            raise nnkit.InputError("no scale will do", setting="scale")

    nnkit.register("fussy", Fussy)
    with pytest.raises(
        nnkit.InputError, match=r"^config: models\.0\.parameters: no scale will do$"
    ):
        study("fussy")
