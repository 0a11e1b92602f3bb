"""The `grid` section of a config. Gridding's own modules load only when there is one."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from nnkit import host
from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import Setting, spelt_by
from nnkit.experiment.config.problems import KeyPath, Problems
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
    grids: Mapping[KeyPath, GridSettings],
    other_inputs: Collection[Path],
    problems: Problems,
    read_inputs: bool,
) -> None:
    """Note the jobs' problems. A run of one job alone need not read its inputs twice."""
    from nnkit.gridding import job

    before = len(problems.found)
    written: set[Path] = set()
    for place, grid in grids.items():
        others = [path for one in grids.values() if one is not grid for path in one.inputs]
        _check_files(grid, place, [*other_inputs, *others], problems)
        if shared := [path for path in grid.outputs if path.resolve() in written]:
            problems.add((*place, "output"), f"an earlier job also writes {shared[0]}")
        written |= {path.resolve() for path in grid.outputs}
        _check_parameters(grid, place, problems)
    if (read_inputs or len(grids) > 1) and len(problems.found) == before:
        for place, grid in grids.items():
            with problems.at(*place, keys=GridSettings.model_fields, spelling=spelling):
                job.prepare(grid)


def _check_files(
    grid: GridSettings, place: KeyPath, other_inputs: Collection[Path], problems: Problems
) -> None:
    if not (grid.file and grid.output):
        problems.add(place, "it needs a `file` and an `output`")
    for key, path in grid.named_inputs:
        if not path.exists():
            problems.add((*place, key), f"{path} does not exist")
    with problems.at(*place, "output"):
        protect_inputs(grid.output, other_inputs)
    with problems.at(*place, "findings"):
        protect_inputs(filter(None, [grid.findings]), other_inputs)


def _check_parameters(grid: GridSettings, place: KeyPath, problems: Problems) -> None:
    if grid.model and grid.parameters:
        with problems.at(*place, "model"):
            cls = host.find(grid.model, "model").cls
            for name, value in grid.parameters.items():
                if problem := parameter_problem(cls, name, value):
                    problems.add((*place, "parameters", name), problem)


def run(grid: GridSettings) -> pd.DataFrame:
    """Write the outputs, and give a row of scores for each variable."""
    from nnkit.gridding import job

    with spelt_by(spelling):
        summary = job.run(grid)
    return pd.DataFrame({"variable": found.name, **found.figures} for found in summary.variables)
