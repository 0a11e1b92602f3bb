"""Times nnkit beside its peers, in one run.

A benchmark module defines `rows()`, which yields `Row`s, and ends with
`if __name__ == "__main__": main(rows())`. Run it alone as `python benchmarks/NAME.py [WORDS]`,
or with all the others through `benchmarks/run.py`.

Each contender runs in a process of its own, with every core, so import a peer inside its
function. The time is the best of up to five runs; the memory is that process's peak.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

SEED = 1
MOST_RUNS, ENOUGH_SECONDS = 5, 6.0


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


@dataclass
class Measure:
    seconds: float
    megabytes: float
    error: float | None


def rmse(predicted: Any, truth: Any) -> float:
    return float(np.sqrt(np.mean((np.ravel(predicted) - np.ravel(truth)) ** 2)))


def measure(row: Row, contender: Callable[[Any], Any], seed: int) -> Measure:
    """Run one contender in a child process."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(_measure_here(row, contender, seed)))
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        raise SystemExit(f"a contender failed on: {row.work}") from None
    finally:
        child.join()


def _measure_here(row: Row, contender: Callable[[Any], Any], seed: int) -> Measure:
    data, times = row.data(seed), []
    # A second run, free of imports and compilation, is skipped only where they cannot matter.
    while not times or sum(times) < (30 if len(times) == 1 else ENOUGH_SECONDS):
        result = None
        start = time.perf_counter()
        result = contender(data)
        times.append(time.perf_counter() - start)
        if len(times) == MOST_RUNS:
            break
    usage = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = max(used.ru_maxrss for used in usage) / (1e6 if sys.platform == "darwin" else 1e3)
    return Measure(min(times) / row.per, peak, row.error(data, result) if row.error else None)


def report(row: Row, seed: int, with_peers: bool) -> None:
    """Print a row as lines of a Markdown table."""
    ours = measure(row, row.ours, seed)
    _line(row.work, "nnkit", ours, "")
    peers = {name: measure(row, peer, seed) for name, peer in row.peers.items() if with_peers}
    targets = row.target if isinstance(row.target, dict) else {}
    if peers and not targets and row.target:
        targets = {min(peers, key=lambda name: peers[name].seconds): row.target}
    for name, theirs in peers.items():
        ratio = theirs.seconds / ours.seconds
        verdict = f"{ratio:.1f}x"
        if name in targets:
            verdict += f" ({'target' if ratio >= targets[name] else 'MISSES'} {targets[name]:g}x)"
        _line("", name, theirs, verdict)


def _line(work: str, name: str, result: Measure, verdict: str) -> None:
    unit, scale = next(
        u for u in [("s", 1), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)] if result.seconds >= u[1]
    )
    error = "" if result.error is None else f"{result.error:.3g}"
    time_taken = f"{result.seconds / scale:.3g} {unit}"
    cells = [work, name, time_taken, f"{result.megabytes:,.0f} MB", error, verdict]
    print("|", " | ".join(cells), "|", flush=True)


def main(rows: Iterable[Row]) -> None:
    parser = argparse.ArgumentParser(description="Time nnkit beside its peers.")
    parser.add_argument("words", nargs="*", help="run only rows whose text has all of these")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    options = parser.parse_args()
    print(
        "| work | tool | time | peak memory | error | nnkit is faster by |\n" + "|---" * 6 + "|",
        flush=True,
    )
    for row in rows:
        if all(word in row.work for word in options.words):
            report(row, options.seed, not options.alone)
