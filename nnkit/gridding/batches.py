"""Runs the analyses, a batch of times at once, here or on workers."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nnkit import progress, workers
from nnkit.gridding.analysis.analyser import Analyser, Analysis
from nnkit.gridding.output.layers import layer_values, layers_of
from nnkit.gridding.space import Space
from nnkit.gridding.stations.observations import Reports
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.targets.coverage import Coverage
from nnkit.numerics.threads import thread_count
from nnkit.numerics.types import Indices

BATCH_TIMES = 32
BATCH_VALUES = 2_000_000  # over all layers; it bounds the memory, however many times there are
SECONDS_PER_JOB = 5.0  # of work, to repay starting a process
MOST_JOBS = 8  # by default: more would outrun the one process that writes

#: One variable's reports at consecutive times; None at a time that has none.
Timeline = list[Reports | None]


@dataclass(frozen=True)
class Batch:
    """The results at consecutive times."""

    start: int
    #: (layers, times, targets), NaN where blank.
    values: np.ndarray
    #: For each variable, the analyses of the times that have reports, without their fields.
    analyses: list[list[Analysis]]


@dataclass(frozen=True)
class BatchMaker:
    """What a worker needs, sent to it once."""

    variables: list[Variable]
    analysers: list[Analyser]
    coverage: Coverage
    space: Space
    dtype: type

    @property
    def layer_counts(self) -> list[int]:
        return [len(layers_of(variable).all) for variable in self.variables]

    def __call__(self, task: tuple[int, list[Timeline]]) -> Batch:
        """From the first time's number, and each variable's reports from then on."""
        (start, timelines), counts = task, self.layer_counts
        shape = sum(counts), len(timelines[0]), len(self.coverage.distance)
        values: np.ndarray = np.full(shape, np.nan, self.dtype)
        parts = np.split(values, np.cumsum(counts)[:-1])
        analyses = list(map(self._fill, parts, self.variables, self.analysers, timelines))
        return Batch(start, values, analyses)

    def _fill(
        self, out: np.ndarray, variable: Variable, analyser: Analyser, timeline: Timeline
    ) -> list[Analysis]:
        observed = {step: reports for step, reports in enumerate(timeline) if reports}
        analyses = analyser.analyse(list(observed.values())) if observed else []
        filled, too_far = self.coverage.filled, {}
        for (step, reports), analysis in zip(observed.items(), analyses, strict=True):
            for layer, values in zip(out, layer_values(variable, analysis), strict=True):
                layer[step][filled] = values
            if (key := reports.stations.tobytes()) not in too_far:
                too_far[key] = self.coverage.out_of_reach(
                    analyser.network, reports.stations, self.space
                )
            out[:, step, filled[too_far[key]]] = np.nan
        return [replace(done, values=np.empty(0), errors=np.empty(0)) for done in analyses]


def batches(
    make: BatchMaker, timelines: list[Timeline], jobs: int | None, scheduler: str | None
) -> Generator[Batch, None, None]:
    """Every time's results, in order."""
    size = BATCH_VALUES // (sum(make.layer_counts) * len(make.coverage.distance))
    size = min(max(size, 1), BATCH_TIMES)
    starts = range(0, len(timelines[0]), size)
    tasks = ((start, [one[start : start + size] for one in timelines]) for start in starts)
    with closing(_shared_out(make, tasks, len(starts), jobs, scheduler)) as done:
        yield from progress.track(done, "Gridding", len(starts)) if len(starts) > 1 else done


def at_own_times(done: Iterable[Batch], slices: Indices) -> Batch:
    """All the batches as one time, in which each target has its value at its own slice."""
    parts: list[list[list[Analysis]]] = []
    for batch in done:
        layers, times, _ = batch.values.shape
        if not parts:
            gathered = np.full((layers, 1, len(slices)), np.nan)
        rows = np.flatnonzero((slices >= batch.start) & (slices < batch.start + times))
        gathered[:, 0, rows] = batch.values[:, slices[rows] - batch.start, rows]
        parts.append(batch.analyses)
    return Batch(0, gathered, [list(chain(*each)) for each in zip(*parts, strict=True)])


def _shared_out(
    make: BatchMaker,
    tasks: Iterator[tuple[int, list[Timeline]]],
    count: int,
    jobs: int | None,
    scheduler: str | None,
) -> Generator[Batch, None, None]:
    """Unless the user says where to work, the first batch shows whether processes would pay."""
    if not jobs and not scheduler:
        started = time.monotonic()
        yield make(next(tasks))
        seconds_left = (time.monotonic() - started) * (count - 1)
        jobs = min(int(seconds_left / SECONDS_PER_JOB), thread_count(), count - 1, MOST_JOBS)
    with workers.start(jobs or 1, scheduler) as pool:
        yield from pool.map(make, tasks)
