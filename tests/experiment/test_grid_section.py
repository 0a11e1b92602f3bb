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
    assert prepare("study.yaml", jobs=2).grids[0].jobs == 2
    assert prepare("study.yaml", scheduler="somewhere").grids[0].scheduler == "somewhere"


JOBS = """grid_defaults:
  file: t.csv
  x: a
  y: b
  value: %s
  resolution: 0.25
grid:
  - output: map.nc
  - {at: t.csv, resolution: null, output: %s}
"""


def test_jobs_share_their_defaults(command):
    assert "ready to run: 2 gridding jobs" in command("check", JOBS % ("v", "at.csv")).output
    assert nnkit.run("study.yaml")["stations"].tolist() == [60, 60]
    assert Path("map.nc").exists()
    assert len(Path("at.csv").read_text().splitlines()) == 61


def test_no_job_runs_unless_all_can(command):
    assert "study.yaml:5: grid_defaults.value: " in command("run", JOBS % ("w", "at.csv")).output
    assert "yaml:9: grid.1.output: an earlier job" in command("run", JOBS % ("v", "map.nc")).output
    assert "yaml:9: grid.1.output: " in command("run", JOBS % ("v", "at.tif")).output
    assert not Path("map.nc").exists()
