"""Analyses a batch of times at once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import add

import numpy as np

from nnkit.gridding.analysis.analyser import Analyser, Analysis, Checks
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.analysis.wind import WindAnalyser
from nnkit.gridding.output.layers import VariableLayers, layer_values, layers_of
from nnkit.gridding.output.rounding import round_layers
from nnkit.gridding.output.scores import CheckSums
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.history import Timeline
from nnkit.gridding.stations.order import Ordering
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.targets.coverage import Coverage
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Indices

BATCH_TIMES = 32
# A batch is what a kill loses and what a worker takes, so slow times come fewer at once.
REFITTED_TIMES, BATCH_REPORTS = 8, 200_000
BATCH_VALUES = 8_000_000  # over all layers; it bounds the memory, however many times there are
THREAD_VALUES = 200_000  # that repay a thread for laying them out


@dataclass(frozen=True)
class Batch:
    """The results at consecutive times."""

    start: int
    #: (layers, times, targets), NaN where blank.
    values: np.ndarray
    #: For each variable, the analyses of the times that have reports, without their fields.
    analyses: list[list[Analysis]]
    #: For each variable, what the checks of those analyses add up to.
    sums: list[CheckSums]
    #: Whether its worker has written it. The values then have no targets, unless they are wanted.
    written: bool = False

    def shaped(self, map_shape: tuple[int, ...]) -> np.ndarray:
        """The values as the writers take them, and share them."""
        values = self.values.reshape(*self.values.shape[:2], *map_shape)
        values.flags.writeable = False
        return values


@dataclass(frozen=True)
class BatchMaker:
    """What a worker needs, sent to it once."""

    variables: list[Variable]
    timelines: list[Timeline]
    analysers: list[Analyser | WindAnalyser]
    orderings: list[Ordering]
    requests: Requests
    network: Places
    coverage: Coverage
    space: Space
    dtype: type
    #: Whether a model plugin is fitted at each time.
    refits: bool
    #: Whether each variable has a background.
    guided: list[bool]
    #: For each variable, the stations that ever report it.
    stations: list[Indices]
    rounded: bool

    @property
    def layers(self) -> list[VariableLayers]:
        return [layers_of(variable, self.requests) for variable in self.variables]

    @property
    def layer_counts(self) -> list[int]:
        return [len(layers.all) for layers in self.layers]

    @property
    def tasks(self) -> list[range]:
        """The numbers of the times in each batch."""
        places = max(len(self.coverage.distance), len(self.coverage.places.positions))
        size = min(
            BATCH_VALUES // (sum(self.layer_counts) * places),
            BATCH_REPORTS // len(self.network.positions),
            REFITTED_TIMES if self.refits else BATCH_TIMES,
        )
        size, steps = max(size, 1), range(len(self.timelines[0]))
        return [steps[start : start + size] for start in steps[::size]]

    def __call__(self, steps: range) -> Batch:
        counts = self.layer_counts
        shape = sum(counts), len(steps), len(self.coverage.distance)
        values: np.ndarray = np.empty(shape, self.dtype)
        parts = np.split(values, np.cumsum(counts)[:-1])
        done = [self._fill(part, number, steps) for number, part in enumerate(parts)]
        self._keep_order(parts)
        return Batch(steps.start, values, [kept for kept, _ in done], [sums for _, sums in done])

    def _fill(self, out: np.ndarray, number: int, steps: range) -> tuple[list[Analysis], CheckSums]:
        variable, timeline = self.variables[number], self.timelines[number]
        observed = {step: reports for step in steps if (reports := timeline[step])}
        analyses = self.analysers[number].analyse(list(observed)) if observed else []
        reporting = [
            reports.stations if self.coverage.strict else self.stations[number]
            for reports in observed.values()
        ]
        around = self.space, self.guided[number]
        too_far = {
            key: self.coverage.out_of_reach(self.network, stations, *around)
            for key, stations in {one.tobytes(): one for one in reporting}.items()
        }
        rows, layers = [step - steps.start for step in observed], self.layers[number]
        out[:, [row for row, step in enumerate(steps) if step not in observed]] = np.nan

        def put(start: int, stop: int) -> None:
            for n in range(start, stop):
                now = out[:, rows[n]]
                for layer, values in zip(now, layer_values(variable, analyses[n]), strict=True):
                    self.coverage.put(values, layer)
                now[:, too_far[reporting[n].tobytes()]] = np.nan
                if self.rounded:
                    round_layers(now, layers)

        map_blocks(put, len(rows), ceil_div(THREAD_VALUES, out[:, 0].size))
        sums = sum((CheckSums.of(analysis.checks) for analysis in analyses), CheckSums())
        return [_without_fields(analysis) for analysis in analyses], sums

    def _keep_order(self, parts: list[np.ndarray]) -> None:
        for moved, fixed, lower in self.orderings:
            for level in self.layers[moved].levels:
                values, limit = parts[moved][level], parts[fixed][level]
                np.copyto(values, limit, where=values > limit if lower else values < limit)


def _without_fields(analysis: Analysis) -> Analysis:
    none = np.empty(0)
    return replace(analysis, values=none, errors=none, requested=[], checks=Checks(none, none))


def at_own_times(done: Iterable[Batch], slices: Indices) -> Batch:
    """All the batches as one time, in which each target has its value at its own slice."""
    parts: list[list[list[Analysis]]] = []
    for batch in done:
        layers, times, _ = batch.values.shape
        if not parts:
            gathered = np.full((layers, 1, len(slices)), np.nan)
            sums = [CheckSums() for _ in batch.sums]
        rows = np.flatnonzero((slices >= batch.start) & (slices < batch.start + times))
        gathered[:, 0, rows] = batch.values[:, slices[rows] - batch.start, rows]
        parts.append(batch.analyses)
        sums = list(map(add, sums, batch.sums))
    return Batch(0, gathered, [list(chain(*each)) for each in zip(*parts, strict=True)], sums)
