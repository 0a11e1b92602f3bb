"""The `grid` section of a config. Gridding's own modules load only when there is one."""

from pathlib import Path

import pandas as pd

from nnkit import host
from nnkit.errors import InputError
from nnkit.experiment.config import listed
from nnkit.experiment.loading import Study
from nnkit.experiment.problems import SettingError
from nnkit.files import PathLike, protect_inputs
from nnkit.gridding import GridSettings
from nnkit.parameters import parameter_problem


def settings(
    study: Study, output: PathLike | None, jobs: int, scheduler: str | None
) -> GridSettings | None:
    """The section, with its paths resolved and the command line's choices laid over it."""
    if not (written := study.config.grid):
        return None
    moved = written.relative_to(Path(output or study.path_of("")))
    changes = {"output": moved.output, "findings": moved.findings}
    workers = {"jobs": jobs, "scheduler": scheduler} if jobs > 1 or scheduler else {}
    return written.relative_to(study.path_of("")).model_copy(update=changes | workers)


def check(study: Study, grid: GridSettings, read_inputs: bool) -> None:
    """Note the section's problems. A run of the grid alone need not read its inputs twice."""
    problems, before = study.problems, len(study.problems.found)
    if not (grid.file and grid.output):
        problems.add(("grid",), "it needs a `file` and an `output`")
    for key, path in grid:
        if isinstance(path, Path) and path in grid.inputs and not path.exists():
            problems.add(("grid", key), f"{path} does not exist")
    with problems.at("grid", "output"):
        files = [study.path_of(data.file) for data in study.data.values() if data.file]
        protect_inputs(grid.outputs, filter(None, [study.path, *files]))
    with problems.at("grid", "model"):
        for name, value in grid.parameters.items() if grid.model else []:
            if problem := parameter_problem(host.find(str(grid.model), "model").cls, name, value):
                problems.add(("grid", "parameters", name), problem)
    if read_inputs and len(problems.found) == before:
        with problems.at("grid"):
            _read_inputs(grid)


def _read_inputs(grid: GridSettings) -> None:
    """Gridding's own checks. An error that quotes a setting's value gets that setting's line."""
    from nnkit.gridding import job

    try:
        job.check(grid)
    except InputError as error:
        complaint = str(error).partition("Did you mean")[0]
        for key, value in grid:
            if any(isinstance(text, str) and repr(text) in complaint for text in listed(value)):
                raise SettingError(key, str(error)) from error
        raise


def run(grid: GridSettings) -> pd.DataFrame:
    """Write the outputs, and give a row of scores for each variable."""
    from nnkit.gridding import job

    scores = job.run(grid).scores
    return pd.DataFrame({"variable": s.series.variable.name, **s.summary()} for s in scores)
