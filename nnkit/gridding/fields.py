"""Runs the analyses, a batch of times at once, here or on workers."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from nnkit import progress, workers
from nnkit.gridding.analysis import Analyser, Analysis, Reports
from nnkit.gridding.coverage import Coverage
from nnkit.gridding.geometry import Space
from nnkit.gridding.layers import layer_values, layers_of
from nnkit.gridding.plan import Plan
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.variables import Variable
from nnkit.numerics.threads import thread_count

BATCH_TIMES = 32
BATCH_VALUES = 2_000_000  # over all layers; it bounds the memory, however many times there are
SECONDS_PER_JOB = 5.0  # of work, to repay starting a process
MOST_JOBS = 8  # by default: more would outrun the one process that writes

#: The first time of a batch, and each variable's reports from then on.
Task = tuple[int, list[list[Reports | None]]]


@dataclass(frozen=True)
class Batch:
    """Consecutive times."""

    start: int
    #: (layers, times, targets), NaN where blank.
    values: np.ndarray
    #: For each variable, the analyses of the times that have reports, without their fields.
    analyses: list[list[Analysis]]


def batches(plan: Plan) -> Generator[Batch, None, None]:
    observations = plan.observations
    series = [one.by_time(observations.slices) for one in observations.series]
    variables = [one.variable for one in observations.series]
    analysers = [_prepared(plan, *pair) for pair in zip(variables, series, strict=True)]
    work = _Work(variables, analysers, plan.coverage, plan.space, plan.dtype)
    size = BATCH_VALUES // (len(plan.layers) * len(plan.coverage.distance))
    size = min(max(size, 1), BATCH_TIMES)
    starts = range(0, observations.slices, size)
    tasks = ((start, [reports[start : start + size] for reports in series]) for start in starts)
    with closing(_shared_out(work, tasks, len(starts), plan.settings)) as done:
        yield from progress.track(done, "Gridding", len(starts)) if len(starts) > 1 else done


def _shared_out(
    work: "_Work", tasks: Iterator[Task], count: int, settings: GridSettings
) -> Generator[Batch, None, None]:
    """Unless the settings say where to work, the first batch shows whether processes would pay."""
    jobs = settings.jobs or 1
    if not settings.jobs and not settings.scheduler:
        started = time.monotonic()
        yield work(next(tasks))
        seconds_left = (time.monotonic() - started) * (count - 1)
        jobs = max(
            min(int(seconds_left / SECONDS_PER_JOB), thread_count(), count - 1, MOST_JOBS), 1
        )
    with workers.start(jobs, settings.scheduler) as pool:
        yield from pool.map(work, tasks)


def _prepared(plan: Plan, variable: Variable, series: list[Reports | None]) -> Analyser:
    settings = plan.settings
    analyser = Analyser(
        network=plan.network,
        targets=plan.coverage.places,
        kind="rain" if variable.kind == "amount" else variable.kind,
        model=settings.model,
        parameters=settings.parameters,
        quality_control=settings.quality_control,
    )
    analyser.prepare([reports for reports in series if reports])
    return analyser


@dataclass(frozen=True)
class _Work:
    """What a worker needs, sent to it once."""

    variables: list[Variable]
    analysers: list[Analyser]
    coverage: Coverage
    space: Space
    dtype: type

    def __call__(self, task: Task) -> Batch:
        start, series = task
        counts = [len(layers_of(variable)) for variable in self.variables]
        shape = sum(counts), len(series[0]), len(self.coverage.distance)
        values: np.ndarray = np.full(shape, np.nan, self.dtype)
        parts = np.split(values, np.cumsum(counts)[:-1])
        return Batch(
            start, values, [*map(self._fill, parts, self.variables, self.analysers, series)]
        )

    def _fill(
        self, out: np.ndarray, variable: Variable, analyser: Analyser, batch: list[Reports | None]
    ) -> list[Analysis]:
        observed = {step: reports for step, reports in enumerate(batch) if reports}
        analyses = analyser.analyse(list(observed.values())) if observed else []
        filled, stranded = self.coverage.filled, {}
        for (step, reports), analysis in zip(observed.items(), analyses, strict=True):
            for layer, values in zip(out, layer_values(variable, analysis), strict=True):
                layer[step][filled] = values
            if (key := reports.stations.tobytes()) not in stranded:
                stranded[key] = self.coverage.stranded(
                    analyser.network, reports.stations, self.space
                )
            out[:, step, filled[stranded[key]]] = np.nan
        return [replace(done, values=np.empty(0), errors=np.empty(0)) for done in analyses]
