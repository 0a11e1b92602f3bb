"""`nnkit.run` and `nnkit.check`."""

import inspect
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from nnkit import progress, workers
from nnkit.contracts import docstrings
from nnkit.experiment import grid_section
from nnkit.experiment.config.loading import ConfigLike, Study, load, path_from
from nnkit.experiment.config.sections import Config
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.results import folder, scoring, store
from nnkit.experiment.results.manifest import manifest_of
from nnkit.experiment.results.opening import Results
from nnkit.experiment.trials import provenance
from nnkit.experiment.trials.plan import Plan, make_plan
from nnkit.experiment.trials.trial import Trial, failure, run_trial
from nnkit.files import PathLike
from nnkit.gridding import GridSettings

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Job:
    """A config that has passed every check."""

    study: Study
    plan: Plan
    folder: Path
    grids: list[GridSettings]
    jobs: int
    scheduler: str | None

    def compare(self, fresh: bool = False) -> Results | None:
        """Run the trials that the folder lacks or, if `fresh`, all; and write its tables."""
        if not self.plan.trials:
            return None
        for line in self.plan.summary():
            log.info("%s", line)
        where = {"jobs": self.jobs, "dask": bool(self.scheduler)}
        manifest = manifest_of(self.plan, self.study.title, self.study.resolved(), where)
        datasets = [case.dataset for case in self.plan.cases]
        with workers.start(self.jobs, self.scheduler) as pool:
            self.folder.mkdir(parents=True, exist_ok=True)
            with store.opened(self.folder, write=True) as saved:
                saved.add_run(manifest["id"], self.plan.rows)
                manifest = folder.begin(self.folder, manifest, fresh)
                if fresh:
                    saved.forget(trial.key for trial in self.plan.trials)
                try:
                    _run_missing(self.plan.trials, datasets, pool, saved)
                except KeyboardInterrupt:
                    message = "Finished trials are saved in %s. Run it again to resume."
                    log.warning(message, self.folder)
                    raise
                saved.add_run(manifest["id"], scoring.scored_rows(self.plan, saved))
                # The store stays open, to keep other runs out until the tables are written.
                results = Results.of(self.folder, manifest, lambda: nullcontext(saved))
                folder.write_tables(results, self.study.config.report, self.study.config.figures)
        _log_troubles(results.trials)
        return replace(results, open_store=partial(store.opened, self.folder.resolve()))

    def make_grid(self) -> pd.DataFrame | None:
        """Run the gridding jobs, if any, and give a row of scores for each variable of each."""
        scores = [grid_section.run(grid) for grid in self.grids]
        return pd.concat(scores, ignore_index=True) if scores else None


def prepare(
    config: ConfigLike,
    output: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    check_grid: bool = False,
) -> Job:
    """The job that a config describes, if nothing is wrong with it."""
    workers.check_options(jobs, scheduler)
    study, problems = load(config, overrides)
    memory = None if scheduler else provenance.memory_bytes()
    plan = make_plan(study, problems, memory // jobs if memory else None)
    results_folder = Path(output) if output else study.default_output
    config_file = [study.path] if study.path else []
    if study.data:
        files = [file for case in plan.cases for file in case.files]
        with problems.at("output"):
            folder.check_folder(
                results_folder, config_file + files, {"figures": study.config.figures}
            )
    grids = {
        place: grid_section.resolved(grid, study.folder, output, jobs, scheduler)
        for place, grid in study.grids.items()
    }
    if grids:
        files = [path_from(study.folder, data.file) for data in study.config.data if data.file]
        grid_section.check(grids, config_file + files, problems, check_grid or bool(plan.trials))
    problems.raise_any()
    for warning in plan.warnings():
        log.warning("%s", warning)
    return Job(study, plan, results_folder, list(grids.values()), jobs, scheduler)


def _run_missing(
    trials: list[Trial], datasets: list[Dataset], pool: workers.Pool, saved: store.Store
) -> None:
    finished = saved.finished()
    distinct = {trial.key: trial for trial in trials}
    missing = [trial for key, trial in distinct.items() if key not in finished]
    if done := len(distinct) - len(missing):
        log.info("%d of %d trials are already done.", done, len(distinct))
    if missing:
        results = pool.map(partial(run_trial, datasets), missing, ordered=False, on_crash=failure)
        for result in progress.track(results, "Trials", len(missing)):
            saved.add(result)


def _log_troubles(trials: pd.DataFrame, most: int = 10) -> None:
    for column, verb in [("warnings", "warned"), ("error", "failed")]:
        troubled = trials.dropna(subset=column).groupby(["model", "data"], sort=False)[column]
        for (model, data), causes in list(troubled)[:most]:
            log.warning(
                "%s %s in %d trial(s) on %s: %s", model, verb, len(causes), data, causes.iloc[0]
            )


def check(config: ConfigLike, overrides: Mapping[str, Any] | None = None, jobs: int = 1) -> None:
    """Check a config, with its files, columns, plugins and memory, and fit nothing.

    Parameters
    ----------
    config
        The path of a YAML file, or a mapping with the same keys. `help(nnkit.run)` lists them.
    overrides
        Values that replace the config's, by dotted keys such as "split.folds".
    jobs
        How many local processes will share the memory.

    Raises
    ------
    InputError
        It lists every problem, each with its line if the config is a file.

    Examples
    --------
    >>> import nnkit
    >>> config = {"data": {"reader": "function", "target": "value"}, "models": "knn"}
    >>> nnkit.check(config)
    >>> nnkit.check(config, {"seed": 3})
    Traceback (most recent call last):
    nnkit.errors.InputError: override of seed: no such key. Did you mean 'seeds'?
    """
    prepare(config, overrides=overrides, jobs=jobs, check_grid=True)


def run(
    config: ConfigLike,
    output: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
) -> pd.DataFrame:
    """Run a config: compare models on data sets, grid stations, or both.

    Trials that are already in the results folder do not run again.

    Parameters
    ----------
    config
        The path of a YAML file, or a mapping with the keys below. In a mapping, a data set may
        give a DataFrame as its `table`, and a model may be a scikit-learn estimator.
    output
        The folder for the tables, the report and a grid's outputs, in place of the config's.
    overrides
        Values that replace the config's, by dotted keys such as "split.folds".
    jobs
        How many local processes run trials.
    scheduler
        The address of a Dask scheduler to run them on instead.
    fresh
        Run every trial again, even those that the folder has.

    Returns
    -------
    DataFrame
        A row for each trial, with the status "failed" for one that failed. `attrs["folder"]` is
        the folder, for `nnkit.load_results`. A config with only a `grid` section gives a row of
        scores for each variable of each job.

    Config keys
    -----------
    CONFIG_KEYS

    Examples
    --------
    >>> import nnkit
    >>> data = {"reader": "function", "options": {"samples": 40}, "target": "value"}
    >>> trials = nnkit.run({"data": data, "models": "knn", "report": False}, "results")
    >>> trials.groupby("model")["rmse"].mean().idxmin()
    'knn'
    """
    job = prepare(config, output, overrides, jobs, scheduler)
    results, grid = job.compare(fresh), job.make_grid()
    return results.trials if results else grid


def _config_keys() -> str:
    """A docstring's entry for each key that `Config` declares."""
    defaults = Config().model_dump()
    return "\n".join(
        docstrings.entry(key, defaults[key], field.description or "")
        for key, field in Config.model_fields.items()
    )


run.__doc__ = inspect.cleandoc(run.__doc__ or "").replace("CONFIG_KEYS", _config_keys())
