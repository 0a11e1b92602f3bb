"""Sweeps: names with lists of values, of which every combination is tried."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from nnkit.errors import InputError

Sweep = Mapping[str, list[Any]]


def size(sweep: Sweep) -> int:
    """How many combinations there are."""
    return math.prod(len(values) for values in sweep.values())


def combinations(sweep: Sweep) -> Iterator[dict[str, Any]]:
    """Every choice of one value for each name. An empty sweep has one, which is empty."""
    return (dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values()))


def applied(parameters: Mapping[str, Any], choice: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters with a choice laid over them. "options.C" is the key C within options."""
    merged = dict(parameters)
    for name, value in choice.items():
        outer, dot, inner = name.partition(".")
        holder = merged.get(outer) or {}
        if dot and not isinstance(holder, dict):
            raise InputError(f"{outer} is one value, with no {inner!r} in it")
        merged[outer] = {**holder, inner: value} if dot else value
    return merged


def text(value: Any) -> str:
    """A value as it appears in a name or a table."""
    if isinstance(value, str) and value.isprintable():
        return value
    return json.dumps(value, default=repr)


def described(choice: Mapping[str, Any]) -> str:
    """Such as "alpha=0.1, tol=0.001"."""
    return ", ".join(f"{name}={text(value)}" for name, value in choice.items())


def labelled(name: str, choice: Mapping[str, Any]) -> str:
    """Such as "knn (n_neighbors=3)"."""
    return f"{name} ({described(choice)})" if choice else name
