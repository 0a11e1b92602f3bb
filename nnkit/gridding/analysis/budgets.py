"""How much the analysis samples, repeats and holds at once. More costs time and changes little."""

from typing import TypeVar

V = TypeVar("V")

BLOCK = 1 << 14  # places that are worked on together, and stay in the cache
HELD = 200_000  # reports whose fits are in memory together, or values of systems being solved
SAMPLED = 2000  # stations or checks, which tell what is typical, or a coverage to within a percent
POOLED_TIMES, POOLED_REPORTS = 240, 20_000  # that the settings of a series are learnt from
USUAL_TIMES = 16  # that decide the weights which all the times share
ENOUGH = 30  # reports, to show a spread
ROUNDS = 5  # of any estimate that feeds on its own result


def forget_oldest(remembered: dict[bytes, V], stations: int) -> None:
    """Keeps as many sets of so many stations as tuning pools, twice over."""
    for old in list(remembered)[: -2 * (1 + POOLED_REPORTS // stations)]:
        remembered.pop(old, None)
