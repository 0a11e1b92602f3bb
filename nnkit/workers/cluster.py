"""Workers on a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import cloudpickle

from nnkit.errors import InputError, require
from nnkit.workers.pool import RemotePool

CONNECT_SECONDS = 10
WORKER_SECONDS = 600  # for a cluster's first worker to join


class ClusterPool(RemotePool):
    """A Dask cluster that the user started. Its scheduler reruns the tasks of a dead worker."""

    def __init__(self, address: str) -> None:
        distributed = require("distributed", "dask")
        self.crash = distributed.KilledWorker
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self.threads, self.counted = 0, 0.0

    def width(self) -> int:
        if time.monotonic() > self.counted + 1:  # workers come and go
            self.threads, self.counted = sum(self.client.nthreads().values()), time.monotonic()
        return max(self.threads, 1)

    def submitter(self, packed: bytes) -> Callable[[Any], Future[Any]]:
        if not self.client.nthreads():
            logging.getLogger("nnkit").info("Waiting for a Dask worker to join.")
            try:
                self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError("the cluster has no workers: run `dask worker ADDRESS`") from error
        # A task rather than scattered data, so that the scheduler can rebuild it after a death.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "large graph"
            function = self.client.submit(cloudpickle.loads, packed, pure=False)
        executor = self.client.get_executor(pure=False)
        # As bytes, because Dask would search lists and tuples for tasks of its own.
        return lambda item: executor.submit(_call, function, cloudpickle.dumps(item))

    def close(self) -> None:
        self.client.close()


def _call(function: Callable[[Any], Any], item: bytes) -> Any:
    return function(cloudpickle.loads(item))
