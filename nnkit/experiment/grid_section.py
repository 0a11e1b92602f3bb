"""The `grid` section of a config. Gridding's own modules load only when there is one."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from nnkit import host
from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import Setting, spelt_by
from nnkit.experiment.config.problems import Problems
from nnkit.experiment.config.spelling import as_yaml
from nnkit.files import PathLike, protect_inputs
from nnkit.gridding import GridSettings
from nnkit.gridding.settings import PLUGIN_SETTINGS


def spelling(setting: Setting) -> str:
    """A setting as it is written in the section."""
    return as_yaml(setting, GridSettings.model_fields, PLUGIN_SETTINGS)


def resolved(
    written: GridSettings, folder: Path, output: PathLike | None, jobs: int, scheduler: str | None
) -> GridSettings:
    """The section of a config in `folder`, with the caller's choices laid over it."""
    moved = written.relative_to(Path(output or folder))
    changes = {"output": moved.output, "findings": moved.findings}
    workers = {"jobs": jobs, "scheduler": scheduler} if jobs > 1 or scheduler else {}
    return written.relative_to(folder).model_copy(update=changes | workers)


def check(
    grid: GridSettings, other_inputs: Collection[Path], problems: Problems, read_inputs: bool
) -> None:
    """Note the section's problems. A run of the grid alone need not read its inputs twice."""
    from nnkit.gridding import job

    before = len(problems.found)
    if not (grid.file and grid.output):
        problems.add(("grid",), "it needs a `file` and an `output`")
    for key, path in grid:
        if isinstance(path, Path) and path in grid.inputs and not path.exists():
            problems.add(("grid", key), f"{path} does not exist")
    with problems.at("grid", "output"):
        protect_inputs(grid.output, other_inputs)
    with problems.at("grid", "findings"):
        protect_inputs(filter(None, [grid.findings]), other_inputs)
    if grid.model and grid.parameters:
        with problems.at("grid", "model"):
            cls = host.find(grid.model, "model").cls
            for name, value in grid.parameters.items():
                if problem := parameter_problem(cls, name, value):
                    problems.add(("grid", "parameters", name), problem)
    if read_inputs and len(problems.found) == before:
        with problems.at("grid", keys=GridSettings.model_fields, spelling=spelling):
            job.prepare(grid)


def run(grid: GridSettings) -> pd.DataFrame:
    """Write the outputs, and give a row of scores for each variable."""
    from nnkit.gridding import job

    with spelt_by(spelling):
        summary = job.run(grid)
    return pd.DataFrame({"variable": found.name, **found.figures} for found in summary.variables)
