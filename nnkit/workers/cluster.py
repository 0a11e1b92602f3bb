"""Workers on a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any

import cloudpickle

from nnkit.errors import InputError, NnkitError, require
from nnkit.workers.pool import RemotePool

CONNECT_SECONDS = 10
WORKER_SECONDS = 600  # for a cluster's first worker to join
REJOIN_SECONDS = 60  # for another, once the last has gone


class ClusterPool(RemotePool):
    """A Dask cluster that the user started. Its scheduler reruns the tasks of a dead worker."""

    def __init__(self, address: str) -> None:
        distributed = require("distributed", "dask")
        self.address, self.crash = address, distributed.KilledWorker
        self.broken = CancelledError, distributed.comm.CommClosedError
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self.threads, self.counted = 0, 0.0

    def map(self, *arguments: Any, **options: Any) -> Iterator[Any]:
        try:
            yield from super().map(*arguments, **options)
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, self.broken):
                raise
            raise NnkitError(
                f"lost the Dask scheduler at {self.address}: start it again, and repeat the command"
            ) from error

    def width(self) -> int:
        if time.monotonic() > self.counted + 1:  # workers come and go
            self.threads, self.counted = self._count_threads(), time.monotonic()
        return max(self.threads, 1)

    def _count_threads(self) -> int:
        if threads := sum(self.client.nthreads().values()):
            return threads
        seconds = REJOIN_SECONDS if self.threads else WORKER_SECONDS
        logging.getLogger("nnkit").info("Waiting up to %d s for a Dask worker to join.", seconds)
        try:
            self.client.wait_for_workers(1, timeout=seconds)
        except TimeoutError as error:
            raise InputError(
                f"the cluster has no workers{' left' if self.threads else ''}: run "
                f"`dask worker {self.address}`, and repeat the command"
            ) from error
        return 1

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        self.width()
        self._check_versions()
        # A task rather than scattered data, so that the scheduler can rebuild it after a death.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "large graph"
            function = self.client.submit(cloudpickle.loads, packed, pure=False)
        executor = self.client.get_executor(pure=False)
        # As bytes, because Dask would search lists and tuples for tasks of its own.
        return lambda item: executor.submit(_call, function, cloudpickle.dumps(item))

    def _check_versions(self) -> None:
        """Pickled code runs only on the same Python, and results must be of one nnkit."""

        def versions(machine: dict[str, Any]) -> str:
            python, nnkit = machine["packages"]["python"], machine["packages"]["nnkit"]
            return f"Python {'.'.join(python.split('.')[:2])} and nnkit {nnkit or 'missing'}"

        found = self.client.get_versions(packages=["nnkit"])
        here = versions(found["client"])
        for address, worker in found["workers"].items():
            if (there := versions(worker)) != here:
                raise InputError(f"the Dask worker at {address} has {there}, not {here}")

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        with silence_logging_cmgr(logging.CRITICAL):  # or a lost scheduler logs a traceback
            self.client.close()


def _call(function: Callable[[Any], Any], item: bytes) -> Any:
    return function(cloudpickle.loads(item))
