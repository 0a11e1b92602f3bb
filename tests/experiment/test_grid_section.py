import re
from pathlib import Path

import nnkit
from nnkit.experiment.runner import prepare

GRID = "grid:\n  file: t.csv\n  x: a\n  y: b\n  value: %s\n  model: knn\n  output: map.nc\n"


def test_a_grid_section_is_checked_and_run(command):
    assert "study.yaml:5: grid.value: " in command("check", GRID % "w").output
    faults = command("check", GRID % "v" + "  at: gone.csv\n  parameters: {k: 1}").output
    assert re.findall(r"yaml:(\d+)", faults) == ["8", "9"]
    assert "ready to run: a grid" in command("check", GRID % "v").output
    assert not Path("map.nc").exists()
    assert command("run", GRID % "v", "-o", "out").exit_code == 0
    assert Path("out/map.nc").exists()
    assert nnkit.run("study.yaml")["stations"].tolist() == [60]
    assert Path("map.nc").exists()


def test_workers_are_passed_to_the_grid(command):
    command("check", GRID % "v")
    assert prepare("study.yaml", jobs=2).grid.jobs == 2
    assert prepare("study.yaml", scheduler="somewhere").grid.scheduler == "somewhere"
