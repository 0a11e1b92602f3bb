"""Runs a checked job: analyses each time, and streams the results to the writers."""

import logging
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd

from nnkit.contracts.gridded import Header, Summary
from nnkit.contracts.writer import Writer
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.analysis.assembly import analysers
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.options import AnalysisOptions, Targets
from nnkit.gridding.appending.addition import Addition
from nnkit.gridding.batches import Batch, BatchMaker, at_own_times
from nnkit.gridding.output import files, summary
from nnkit.gridding.output.scores import CheckSums
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.running.checkpoints import Checkpoints
from nnkit.gridding.running.delivery import Delivery
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.order import orderings
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.coverage import Coverage
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.numerics.types import Indices
from nnkit.tables import write_csv

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class GridJob:
    """A job that has passed every check. Nothing is fitted or written until it runs."""

    settings: GridSettings
    space: Space
    observations: Observations
    network: Places
    targets: Grid | Points | Areas
    coverage: Coverage
    #: What was found in reading.
    findings: tuple[pd.DataFrame, ...]
    header: Header
    writers: dict[Path, type[Writer]]
    #: The number of the time that maps show.
    drawn: int
    #: For each variable: its background, which for wind is two, and then the covariates.
    predictors: list[list[Predictor]]
    addition: Addition

    def run(self, out: np.ndarray | None = None) -> Summary:
        """Write the outputs and, if it is given, fill `out`: (layers, times, *map_shape)."""
        addition, learnt = self.addition, self.addition.learnt()
        if addition.is_empty:
            log.info("No time is new, so %s stays as it is.", addition.cube.path)
            return Summary([], Findings().table(), 0, {})
        outputs = [path for path in self.settings.output if path not in addition.finished]
        with ExitStack() as stack:
            claimed = stack.enter_context(files.claimed(self.settings.outputs))
            make, checkpoints = self._batch_maker(learnt), None
            if claimed and len(make.tasks) > 1:
                checkpoints = stack.enter_context(Checkpoints.opened(claimed, make, self.settings))
            # A cube that grows is closed last: once it has the times, a rerun does nothing.
            writers = {
                path: stack.enter_context(
                    files.opened(path, self.writers[path], self.header, addition.grows(path))
                )
                for path in sorted(outputs, key=addition.grows, reverse=True)
            }
            result = self._stream(make, checkpoints, list(writers.values()), out)
            summary.announce(result)
            for path, writer in writers.items():
                writer.finish(addition.summary(result, learnt, path))
            if self.settings.findings:
                write_csv(result.findings, self.settings.findings)
        wrote = "Wrote %s, of the new times alone" if addition.cube.path else "Wrote %s"
        for path in filter(None, [*outputs, self.settings.findings]):
            log.info("Added to %s" if addition.grows(path) else wrote, path)
        return result

    def _stream(
        self,
        make: BatchMaker,
        checkpoints: Checkpoints | None,
        writers: list[Writer],
        out: np.ndarray | None,
    ) -> Summary:
        remote = {one.path: write for one in writers if (write := one.remote_write())}
        local = [one.write for one in writers if one.implements("write") and one.path not in remote]
        wanted = None if local or out is not None else self.drawn
        delivery = Delivery(make, remote, self.header.map_shape, wanted, checkpoints)
        analyses: list[list[Analysis]] = [[] for _ in self.observations.histories]
        sums = [CheckSums() for _ in analyses]
        with closing(self._batches(delivery)) as batches:
            for batch in batches:
                for kept, new in zip(analyses, batch.analyses, strict=True):
                    kept.extend(new)
                sums = list(map(add, sums, batch.sums))
                if not batch.values.size:
                    continue
                start, times = batch.start, batch.values.shape[1]
                values = batch.shaped(self.header.map_shape)
                for write in local if batch.written else [*local, *remote.values()]:
                    write(start, values)
                if out is not None:
                    out[:, start : start + times] = values
                if start <= self.drawn < start + times:
                    snapshot = values[:, self.drawn - start]
                    snapshot = snapshot.copy() if times > 1 else snapshot  # to let the others go
        return self._summary(make, analyses, sums, snapshot)

    def _batch_maker(self, learnt: Learnt) -> BatchMaker:
        settings, histories = self.settings, self.observations.histories
        timelines = [history.by_time(self.observations.slices) for history in histories]
        variables = [history.variable for history in histories]
        times, coverage = self.observations.times, self.coverage
        slices = self.targets.slices if isinstance(self.targets, Points) else None
        slices = None if slices is None else slices[coverage.filled]
        targets = Targets(coverage.places, coverage.means, slices)
        options = AnalysisOptions(
            settings.model,
            settings.parameters,
            settings.screening,
            self.observations.trusted,
            Requests.of(settings),
            settings.seed,
            learnt,
        )
        return BatchMaker(
            variables,
            timelines,
            analysers(
                variables,
                timelines,
                self.predictors,
                times,
                self.network,
                targets,
                self.space,
                options,
            ),
            orderings(histories),
            options.requests,
            self.network,
            self.coverage,
            self.space,
            self.header.dtype,
            stations=[_reporting(one, learnt.of_variable(i)) for i, one in enumerate(histories)],
            refits=bool(settings.model),
            rounded="rounding" in self.header.attributes,
            guided=[any(one.is_background for one in each) for each in self.predictors],
        )

    def _batches(self, delivery: Delivery) -> Generator[Batch, None, None]:
        slices = self.targets.slices if isinstance(self.targets, Points) else None
        if slices is not None:  # nothing can be written until every time is done
            delivery = replace(delivery, writes={})
        with closing(delivery.batches(self.settings.jobs, self.settings.scheduler)) as done:
            yield from done if slices is None else [at_own_times(done, slices)]

    def _summary(
        self,
        make: BatchMaker,
        analyses: list[list[Analysis]],
        sums: list[CheckSums],
        snapshot: np.ndarray,
    ) -> Summary:
        variables = [
            summary.summarise(*each, self.observations.sites)
            for each in zip(
                self.observations.histories,
                analyses,
                sums,
                [one.gains for one in make.analysers],
                strict=True,
            )
            if each[1]
        ]
        only_listed = self.settings.screening == "list"
        findings = summary.all_findings(
            self.findings, variables, self.space.axis_names, only_listed
        )
        names = [layer.name for layer in self.header.layers]
        return Summary(variables, findings, self.drawn, dict(zip(names, snapshot, strict=True)))


def _reporting(history: History, learnt: Learnt) -> Indices:
    """The stations that report a variable, in this job or earlier in its cube."""
    sites = np.append(history.rows["site"], learnt.get("stations", np.arange(0)))
    learnt["stations"] = np.flatnonzero(np.bincount(sites))
    return learnt.get("stations")
