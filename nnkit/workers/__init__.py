"""One lazy map that runs in this process, on local processes or on a Dask cluster.

    with workers.start(jobs=2) as pool:
        for result in pool.map(partial(analyse, large_shared_data), slices):
            ...

The function goes to each worker once, with whatever it carries, so keep the items small.
"""

from contextlib import AbstractContextManager, closing

from nnkit.errors import InputError, Setting
from nnkit.workers.cluster import ClusterPool
from nnkit.workers.local import LocalPool
from nnkit.workers.pool import Pool

__all__ = ["Pool", "check_options", "start"]

MAX_JOBS = 1024


def check_options(jobs: int, scheduler: str | None) -> None:
    if not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        problem = f" must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}"
        raise InputError(Setting("jobs"), problem, setting="jobs")
    if scheduler and jobs > 1:
        either = Setting("jobs"), " or ", Setting("scheduler")
        raise InputError("give ", *either, ", not both: a cluster has its own workers")


def start(jobs: int = 1, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    """A pool of `jobs` local processes, or the Dask cluster at the address `scheduler`."""
    check_options(jobs, scheduler)
    if scheduler:
        return closing(ClusterPool(scheduler))
    return closing(LocalPool(jobs) if jobs > 1 else Pool())
