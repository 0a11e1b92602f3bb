"""`nnkit.run` and `nnkit.check`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from nnkit import progress, workers
from nnkit.experiment import folder, grid_section, provenance, store
from nnkit.experiment.loading import ConfigLike, load
from nnkit.experiment.plan import Plan, make_plan
from nnkit.experiment.results import Results
from nnkit.experiment.trial import failure, run_trial
from nnkit.files import PathLike
from nnkit.gridding import GridSettings

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Job:
    """A config that has passed every check."""

    plan: Plan
    folder: Path
    grid: GridSettings | None
    jobs: int
    scheduler: str | None

    def compare(self) -> Results | None:
        """Run the trials that the folder lacks, and write its tables."""
        if not self.plan.trials:
            return None
        for line in self.plan.summary():
            log.info(line)
        manifest = folder.manifest_of(self.plan, {"jobs": self.jobs, "dask": bool(self.scheduler)})
        with workers.start(self.jobs, self.scheduler) as pool:
            self.folder.mkdir(parents=True, exist_ok=True)
            with store.opened(self.folder, write=True) as saved:
                saved.add_run(manifest["id"], self.plan.rows)
                manifest = folder.begin(self.folder, manifest)
                self._run_missing(pool, saved)
                results = Results.of(self.folder, manifest, saved)
                folder.write_tables(results, self.plan.study.config.report)
        _log_troubles(results.trials)
        return results

    def _run_missing(self, pool: workers.Pool, saved: store.Store) -> None:
        finished = saved.finished()
        trials = {trial.key: trial for trial in self.plan.trials}
        missing = [trial for key, trial in trials.items() if key not in finished]
        if len(missing) < len(trials):
            log.info("%d of %d trials are already done.", len(trials) - len(missing), len(trials))
        if not missing:
            return
        work = partial(run_trial, [case.dataset for case in self.plan.cases])
        outcomes = pool.map(work, missing, ordered=False, on_crash=failure)
        try:
            for outcome in progress.track(outcomes, "Trials", len(missing)):
                saved.add(outcome)
        except KeyboardInterrupt:
            log.warning("Finished trials are saved in %s. Run it again to resume.", self.folder)
            raise

    def make_grid(self) -> pd.DataFrame | None:
        return grid_section.run(self.grid) if self.grid else None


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
    study = load(config, overrides)
    memory = None if scheduler else provenance.memory_bytes()
    plan = make_plan(study, memory and memory // jobs)
    place = Path(output) if output else study.default_output
    if study.data:
        with study.problems.at("output"):
            folder.check_folder(place, plan)
    grid = grid_section.settings(study, output, jobs, scheduler)
    if grid:
        grid_section.check(study, grid, read_inputs=check_grid or bool(plan.trials))
    study.problems.raise_any()
    return Job(plan, place, grid, jobs, scheduler)


def _log_troubles(trials: pd.DataFrame, most: int = 10) -> None:
    for column, verb in [("warnings", "warned"), ("error", "failed")]:
        troubled = trials.dropna(subset=column).groupby(["model", "data"], sort=False)[column]
        for (model, data), causes in list(troubled)[:most]:
            log.warning(
                "%s %s in %d trial(s) on %s: %s", model, verb, len(causes), data, causes.iloc[0]
            )


def check(config: ConfigLike, overrides: Mapping[str, Any] | None = None, jobs: int = 1) -> None:
    """Check a config without fitting. The `InputError` lists every problem, with its line."""
    prepare(config, overrides=overrides, jobs=jobs, check_grid=True)


def run(
    config: ConfigLike,
    output: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run a config, given as a path or a mapping, and return a DataFrame with a row for each trial.

    The tables and the report go to the folder `output`, which is also in the frame's
    `attrs["folder"]`. Trials that are already there do not run again. A failed trial is a row with
    status "failed". `overrides` maps dotted keys, such as "split.folds", to values.

    A config with only a `grid` section returns a row of scores for each variable.
    """
    job = prepare(config, output, overrides, jobs, scheduler)
    results, grid = job.compare(), job.make_grid()
    return results.trials if results else grid
