"""What the checks of models and of readers share."""

from typing import Any

import numpy as np

from nnkit.contracts.parameters import Configurable, parameter_problem, parameter_schema


def expect(condition: Any, failure: str) -> None:
    """Like `assert`, but not removed by `python -O`."""
    if not condition:
        raise AssertionError(failure)


def expect_close(actual: Any, wanted: Any, failure: str, tolerance: float = 0.0) -> None:
    actual, wanted = np.asarray(actual), np.asarray(wanted)
    expect(actual.shape == wanted.shape, f"{failure} (shape {actual.shape}, not {wanted.shape})")
    gap = np.abs(actual - wanted).max()
    expect(gap <= tolerance, f"{failure} (by {gap:.3g})")


def expect_documented(plugin: Configurable) -> None:
    cls = type(plugin)
    expect(cls.__doc__, "the class has no docstring")
    for name, schema in parameter_schema(cls)["properties"].items():
        expect(schema.get("description"), f"{name} has no sentence: declare it with nnkit.param")
        problem = parameter_problem(cls, name, getattr(cls(), name))
        expect(not problem, f"a default breaks its own declaration: {problem}")
