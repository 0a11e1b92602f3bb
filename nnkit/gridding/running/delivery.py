"""Shares the batches out among workers, which write their own where they can."""

import logging
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nnkit import progress, workers
from nnkit.gridding.batches import Batch, BatchMaker
from nnkit.gridding.running.checkpoints import Checkpoints
from nnkit.numerics.threads import thread_count

log = logging.getLogger("nnkit")
SECONDS_PER_JOB = 5.0  # of work that threads cannot share, to repay starting a process
MOST_JOBS = 8  # by default: more would outrun the one process that writes


@dataclass(frozen=True)
class Delivery:
    """A worker's task: to make a batch and, if it can reach the scratch files, to write it."""

    make: BatchMaker
    #: The writers' `remote_write`s, by their scratch paths.
    writes: dict[Path, Callable[[int, np.ndarray], None]]
    map_shape: tuple[int, ...]
    #: The one time whose values must be sent back though they are written, or None for all.
    wanted: int | None
    checkpoints: Checkpoints | None

    def __call__(self, steps: range) -> Batch:
        batch = self.make(steps)
        if not (self.writes and all(os.access(path, os.W_OK) for path in self.writes)):
            return batch
        if self.checkpoints:
            self.checkpoints.save(steps, batch)
        for write in self.writes.values():
            write(batch.start, batch.shaped(self.map_shape))
        sent = self.wanted is None or self.wanted in steps
        values = batch.values if sent else batch.values[..., :0].copy()
        return replace(batch, values=values, written=True)

    def batches(self, jobs: int | None, scheduler: str | None) -> Generator[Batch, None, None]:
        """Every time's results, in order."""
        tasks = self.make.tasks
        missing = [one for one in tasks if not (self.checkpoints and self.checkpoints.has(one))]
        if kept := tasks[-1].stop - sum(map(len, missing)):
            log.info("Resuming: %s of %s times are done.", f"{kept:,}", f"{tasks[-1].stop:,}")
        with closing(self._shared_out(missing, jobs, scheduler)) as made:
            done = self._in_order(tasks, set(missing), made)
            yield from progress.track(done, "Gridding", len(tasks)) if len(tasks) > 1 else done

    def _in_order(
        self, tasks: list[range], missing: set[range], made: Iterator[Batch]
    ) -> Iterator[Batch]:
        for steps in tasks:
            if self.checkpoints and steps not in missing:
                yield self.checkpoints.load(steps) or self.make(steps)
                continue
            batch = next(made)
            if self.checkpoints and not batch.written:
                self.checkpoints.save(steps, batch)
            yield batch

    def _shared_out(
        self, tasks: list[range], jobs: int | None, scheduler: str | None
    ) -> Generator[Batch, None, None]:
        """Unless the user says where to work, the first batch shows whether processes would pay."""
        if not jobs and not scheduler:
            (first, *tasks), started = tasks, _clocks()
            batch = self(first)
            seconds_left = _unshared(*_clocks() - started) * len(tasks)
            jobs = min(int(seconds_left / SECONDS_PER_JOB), thread_count(), len(tasks), MOST_JOBS)
            yield batch
        with workers.start(jobs or 1, scheduler) as pool:
            yield from pool.map(self, tasks)


def _clocks() -> np.ndarray:
    return np.array([time.monotonic(), time.process_time(), time.thread_time()])


def _unshared(elapsed: float, all_threads: float, this_thread: float) -> float:
    """The seconds in which one thread worked alone, by Amdahl's law.

    On a busy machine more time passes, so this thread's own is a bound.
    """
    threads = thread_count()
    return min(max(threads * elapsed - all_threads, 0) / max(threads - 1, 1), this_thread)
