"""Runs a checked job: analyses each time, and streams the results to the writers."""

import logging
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd

from nnkit.contracts.gridded import Header, Summary
from nnkit.contracts.writer import Writer
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.analysis.assembly import analysers
from nnkit.gridding.analysis.options import AnalysisOptions
from nnkit.gridding.batches import Batch, BatchMaker, at_own_times, batches
from nnkit.gridding.output import files, summary
from nnkit.gridding.output.scores import CheckSums
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.order import orderings
from nnkit.gridding.targets.coverage import Coverage
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.tables import write_csv

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class GridJob:
    """A job that has passed every check. Nothing is fitted or written until it runs."""

    settings: GridSettings
    space: Space
    observations: Observations
    network: Places
    targets: Grid | Points
    coverage: Coverage
    #: What was found in reading.
    findings: tuple[pd.DataFrame, ...]
    header: Header
    writers: dict[Path, type[Writer]]
    #: The number of the time that maps show.
    drawn: int

    def run(self, out: np.ndarray | None = None) -> Summary:
        """Write the outputs and, if it is given, fill `out`: (layers, times, *map_shape)."""
        analyses: list[list[Analysis]] = [[] for _ in self.observations.histories]
        sums = [CheckSums() for _ in analyses]
        with ExitStack() as stack:
            writers = [
                stack.enter_context(files.opened(path, writer, self.header))
                for path, writer in self.writers.items()
            ]
            for batch in stack.enter_context(closing(self._batches())):
                for kept, new in zip(analyses, batch.analyses, strict=True):
                    kept.extend(new)
                sums = list(map(add, sums, batch.sums))
                start, times = batch.start, batch.values.shape[1]
                values = batch.values.reshape(-1, times, *self.header.map_shape)
                values.flags.writeable = False  # the writers share it
                for writer in writers:
                    writer.write(start, values)
                if out is not None:
                    out[:, start : start + times] = values
                if start <= self.drawn < start + times:
                    snapshot = values[:, self.drawn - start].copy()
            result = self._summary(analyses, sums, snapshot)
            summary.announce(result)
            for writer in writers:
                writer.finish(result)
        if self.settings.findings:
            write_csv(result.findings, self.settings.findings)
        for path in self.settings.outputs:
            log.info("Wrote %s", path)
        return result

    def _batches(self) -> Generator[Batch, None, None]:
        settings, histories = self.settings, self.observations.histories
        timelines = [history.by_time(self.observations.slices) for history in histories]
        variables = [history.variable for history in histories]
        times, places = self.observations.times, (self.network, self.coverage.places)
        options = AnalysisOptions(
            settings.model,
            settings.parameters,
            settings.screening,
            self.observations.trusted,
            tuple(settings.quantiles),
        )
        make = BatchMaker(
            variables,
            timelines,
            analysers(variables, timelines, times, *places, self.space, options),
            orderings(histories),
            settings.quantiles,
            self.network,
            self.coverage,
            self.space,
            self.header.dtype,
        )
        with closing(batches(make, settings.jobs, settings.scheduler)) as done:
            if isinstance(self.targets, Points) and self.targets.slices is not None:
                yield at_own_times(done, self.targets.slices)
            else:
                yield from done

    def _summary(
        self, analyses: list[list[Analysis]], sums: list[CheckSums], snapshot: np.ndarray
    ) -> Summary:
        variables = [
            summary.summarise(*each, self.observations.sites)
            for each in zip(self.observations.histories, analyses, sums, strict=True)
        ]
        only_listed = self.settings.screening == "list"
        findings = summary.all_findings(
            self.findings, variables, self.space.axis_names, only_listed
        )
        names = [layer.name for layer in self.header.layers]
        return Summary(variables, findings, self.drawn, dict(zip(names, snapshot, strict=True)))
