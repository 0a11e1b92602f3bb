"""A whole gridding job: plan it, analyse each time, and stream the results to their files."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from nnkit.files import protect_inputs
from nnkit.gridding import writers
from nnkit.gridding.analysis import Analysis
from nnkit.gridding.fields import Batch, batches
from nnkit.gridding.outcome import Outcome, time_to_draw
from nnkit.gridding.plan import Plan, make_plan
from nnkit.gridding.scores import Scores
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.targets import Points
from nnkit.tables import write_csv


def check(settings: GridSettings, objects: Mapping[str, Any] | None = None) -> Plan:
    """Read and check every input and output, without fitting or writing."""
    writers.check_names(settings)
    protect_inputs(settings.outputs, settings.inputs)
    plan = make_plan(settings, objects or {})
    writers.check_sizes(plan)
    time_to_draw(plan)
    return plan


def run(settings: GridSettings) -> Outcome:
    """Write the settings' outputs."""
    return execute(check(settings), [])


def execute(plan: Plan, others: list[writers.Writer]) -> Outcome:
    """Feed the plan's output files, and any other writers."""
    settings, drawn = plan.settings, time_to_draw(plan)
    analyses: list[list[Analysis]] = [[] for _ in plan.observations.series]
    with ExitStack() as stack:
        sinks = [stack.enter_context(writers.opened(path, plan)) for path in settings.output]
        for start, values in _blocks(plan, stack.enter_context(closing(batches(plan))), analyses):
            for sink in (*sinks, *others):
                sink.write(start, values)
            if start <= drawn < start + values.shape[1]:
                layers = values[:, drawn - start].copy()
        snapshot = {layer.name: field for layer, field in zip(plan.layers, layers, strict=True)}
        scores = list(map(Scores, plan.observations.series, analyses))
        outcome = Outcome.of(plan, scores, drawn, snapshot)
        outcome.announce()
        for sink in (*sinks, *others):
            sink.finish(outcome)
    if settings.findings:
        write_csv(outcome.findings, settings.findings)
    for path in settings.outputs:
        logging.getLogger("nnkit").info("Wrote %s", path)
    return outcome


def _blocks(
    plan: Plan, done: Iterator[Batch], analyses: list[list[Analysis]]
) -> Iterator[tuple[int, np.ndarray]]:
    """The first time and the (layers, times, *shape) values of each batch; analyses are kept."""
    own_times = plan.targets.slices if isinstance(plan.targets, Points) else None
    if own_times is not None:
        gathered = np.full((len(plan.layers), 1, len(own_times)), np.nan)
    for batch in done:
        for kept, new in zip(analyses, batch.analyses, strict=True):
            kept.extend(new)
        layers, times, _ = batch.values.shape
        if own_times is None:
            yield batch.start, batch.values.reshape(layers, times, *plan.targets.shape)
        else:
            rows = np.flatnonzero((own_times >= batch.start) & (own_times < batch.start + times))
            gathered[:, 0, rows] = batch.values[:, own_times[rows] - batch.start, rows]
    if own_times is not None:
        yield 0, gathered
