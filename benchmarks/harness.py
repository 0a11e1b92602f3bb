"""Times nnkit beside its peers, in one run.

A benchmark module defines `rows()`, which yields `Row`s, and ends with
`if __name__ == "__main__": main(rows())`. Run it alone as `python benchmarks/NAME.py [WORDS]`,
or with all the others through `benchmarks/run.py`.

Each contender runs in a process of its own, with every core, so import a peer inside its
function. The time leaves out imports, and is the best of up to five runs. Only what takes
over ten seconds runs once. The memory is that process's peak.

NNKIT_BENCH_DATA names the folder of public data, and NNKIT_BENCH_OLD the Python of an environment
with nnkit 0.1.0. What needs an absent file, program or package says so and is skipped.
"""

import argparse
import builtins
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

SEED = 1
MOST_RUNS, ENOUGH_SECONDS, LONG_SECONDS = 5, 3.0, 10.0


class Absent(Exception):
    """Data or a peer that this machine lacks."""


@dataclass
class Row:
    """One piece of work. `data(seed)` is not timed; `ours(data)` and each peer's function are."""

    work: str
    data: Callable[[int], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    #: error(data, what a contender returned), not timed.
    error: Callable[[Any, Any], float] | None = None
    #: The speed ratio to reach: over the fastest peer, or over each named one.
    target: float | dict[str, float] | None = None
    #: Divides the times, to report them per epoch or per call.
    per: int = 1
    #: Seconds by which nnkit may fall short of the target.
    slack: float = 0.0
    #: Whether a contender compiles or tunes itself in its first run, so that it needs a second.
    warms_up: bool = False
    #: remark(data, what a contender returned): more to print beside the error.
    remark: Callable[[Any, Any], str] | None = None


@dataclass
class Measure:
    seconds: float
    megabytes: float
    error: float | None
    remark: str


def named_path(variable: str, *parts: str) -> Path:
    """The file that an environment variable names, or one inside the folder that it names."""
    if variable not in os.environ:
        raise Absent(f"{variable} is not set")
    if not (path := Path(os.environ[variable], *parts).absolute()).exists():
        raise Absent(f"there is no {path}")
    return path


def public(name: str) -> Path:
    return named_path("NNKIT_BENCH_DATA", name)


def rmse(predicted: Any, truth: Any) -> float:
    return float(np.sqrt(np.mean((np.ravel(predicted) - np.ravel(truth)) ** 2)))


def measure(row: Row, contender: Callable[[Any], Any], seed: int) -> Measure | str:
    """Run one contender in a child process; or say what it lacks."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        try:
            sender.send(_measure_here(row, contender, seed))
        except (Absent, ModuleNotFoundError) as lack:
            sender.send(str(lack))

    child = context.Process(target=work)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        raise SystemExit(f"a contender failed on: {row.work}") from None
    finally:
        child.join()


def _measure_here(row: Row, contender: Callable[[Any], Any], seed: int) -> Measure:
    data = row.data(seed)
    seconds, result = _first_run(contender, data)
    times = [] if row.warms_up else [seconds]
    while len(times) < MOST_RUNS and sum(times) < (ENOUGH_SECONDS if times[1:] else LONG_SECONDS):
        result = None
        start = time.perf_counter()
        result = contender(data)
        times.append(time.perf_counter() - start)
    usage = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = max(used.ru_maxrss for used in usage) / (1e6 if sys.platform == "darwin" else 1e3)
    error = row.error(data, result) if row.error else None
    remark = row.remark(data, result) if row.remark else ""
    return Measure(min(times) / row.per, peak, error, remark)


def _first_run(contender: Callable[[Any], Any], data: Any) -> tuple[float, Any]:
    """Its time, less that of its imports, and its result."""
    usual, importing = builtins.__import__, 0.0

    def timed_import(*arguments: Any, **options: Any) -> Any:
        nonlocal importing
        builtins.__import__, start = usual, time.perf_counter()
        try:
            return usual(*arguments, **options)
        finally:
            builtins.__import__ = timed_import
            importing += time.perf_counter() - start

    builtins.__import__, start = timed_import, time.perf_counter()
    try:
        result = contender(data)
    finally:
        builtins.__import__ = usual
    return time.perf_counter() - start - importing, result


def report(row: Row, seed: int, with_peers: bool) -> None:
    """Print a row as lines of a Markdown table."""
    ours = measure(row, row.ours, seed)
    _line(row.work, "nnkit", ours, "")
    if isinstance(ours, str) or not with_peers:
        return
    peers = {name: measure(row, peer, seed) for name, peer in row.peers.items()}
    seconds = {name: one.seconds for name, one in peers.items() if isinstance(one, Measure)}
    targets = row.target if isinstance(row.target, dict) else {}
    if seconds and not targets and row.target:
        targets = {min(seconds, key=seconds.get): row.target}
    for name, theirs in peers.items():
        ratio = seconds.get(name, 0) / ours.seconds
        verdict = f"{ratio:.{1 if ratio >= 2 else 2}f}x"
        if name in targets:
            met = theirs.seconds >= targets[name] * (ours.seconds - row.slack)
            slack = f" less {1e3 * row.slack:g} ms" * (row.slack > 0)
            verdict += f" ({'target' if met else 'MISSES'} {targets[name]:g}x{slack})"
        _line("", name, theirs, verdict)


def _line(work: str, name: str, result: Measure | str, verdict: str) -> None:
    if isinstance(result, str):
        print(f"| {work} | {name} | skipped: {result} | | | |", flush=True)
        return
    unit, scale = next(
        u for u in [("s", 1), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)] if result.seconds >= u[1]
    )
    error = "" if result.error is None else f"{result.error:.3g}"
    error = "; ".join(filter(None, [error, result.remark]))
    time_taken = f"{result.seconds / scale:.3g} {unit}"
    cells = [work, name, time_taken, f"{result.megabytes:,.0f} MB", error, verdict]
    print("|", " | ".join(cells), "|", flush=True)


def main(rows: Iterable[Row]) -> None:
    parser = argparse.ArgumentParser(description="Time nnkit beside its peers.")
    parser.add_argument("words", nargs="*", help="run only rows whose text has all of these")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or commands would compile at every start
    print(
        "| work | tool | time | peak memory | error | nnkit is faster by |\n" + "|---" * 6 + "|",
        flush=True,
    )
    for row in rows:
        if all(word in row.work for word in options.words):
            report(row, options.seed, not options.alone)
