"""What a job does to its cubes: which it adds to, and what it leaves in them."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from nnkit.contracts.gridded import Header, Summary
from nnkit.errors import InputError, Setting
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.appending.cube import Cube
from nnkit.gridding.appending.memory import JoinedSummary, remembered
from nnkit.gridding.appending.new_times import LATEST, new_steps, only, usual_interval
from nnkit.gridding.appending.sites import with_known_sites
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.time.numbers import as_dates, as_numbers

log = logging.getLogger("nnkit")


def continued(
    cube: Cube,
    observations: Observations,
    placed: PlacedRows,
    settings: GridSettings,
    findings: Findings,
) -> Observations:
    """With `append`: at the new times, and with the cube's stations too.

    If no time is new, it has the last that the cube has too, so that the job can still be checked.
    """
    if not settings.append:
        return observations
    steps = new_steps(cube, observations, placed, settings)
    if not steps:
        held = np.isin(as_numbers(observations.times), cube.arrays["times"])
        if not held.any():
            cube.refuse("the reports cover no whole period of ", Setting("time_step"))
        steps = range(held.sum() - 1, held.sum())
    elif steps.start:
        log.info("%s has %s of the times already.", cube.path, f"{steps.start:,}")
    if cube.path and cube.notes["dated"]:
        observations = replace(observations, earlier=as_dates(cube.arrays["times"][-LATEST:]))
    return with_known_sites(cube, only(observations, steps, findings), placed.space)


@dataclass(frozen=True)
class Addition:
    """What a checked job adds to its cubes. Without `append` they are new."""

    cube: Cube
    #: What they will remember, before the analysis adds to it.
    arrays: dict[str, np.ndarray]
    #: Those that have the job's times already.
    finished: list[Path]

    @classmethod
    def of(
        cls,
        cube: Cube,
        header: Header,
        observations: Observations,
        placed: PlacedRows,
        inputs: Collection[str],
        reach: float,
    ) -> Self:
        if header.times is None:
            if cube.appends:
                problem = " needs the same points at every time, without a column of time"
                raise InputError(Setting("append"), problem, setting="append")
            return cls(cube, {}, [])
        cube.check(header)
        times = as_numbers(header.times)
        finished = [path for path, held in cube.held.items() if np.isin(times, held).all()]
        for path, held in cube.held.items():
            if path not in finished and not np.array_equal(held, cube.arrays.get("times", [])):
                problem = f"{path} has other times than another output: append to each by itself"
                raise InputError(problem, setting="output")
        interval = usual_interval(placed.rows) if observations.time_methods else np.nan
        arrays = remembered(cube, header, observations, inputs, reach=reach, interval=interval)
        return cls(cube, arrays, finished)

    @property
    def is_empty(self) -> bool:
        return self.cube.path in self.finished

    def grows(self, output: Path) -> bool:
        return output in self.cube.held

    def learnt(self) -> Learnt:
        """A copy, for one run's analysis to add to."""
        return Learnt(dict(self.arrays))

    def summary(self, own: Summary, learnt: Learnt, output: Path) -> Summary:
        """What an output's writer is given at the end."""
        own = replace(own, learnt=learnt.arrays if self.arrays else {})
        return JoinedSummary(**vars(own), earlier=self.cube.dataset) if self.grows(output) else own
