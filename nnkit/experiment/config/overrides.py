"""Changes single values of a config, as `--set` does."""

from typing import Any

from nnkit.errors import InputError, suggestion
from nnkit.experiment.config.problems import KeyPath

SHORTHANDS = {"split": "method", "test": "file"}


def apply_override(raw: dict[str, Any], key: str, value: Any) -> KeyPath:
    """Set the value at a dotted path. A list item goes by its position or its name."""
    holder: Any = raw
    steps = key.split(".")
    place: list[str | int] = []
    while True:
        if place[-1:] in (["sweep"], ["tune"]):  # their own keys may have dots
            steps = [".".join(steps)]
        step: Any = steps.pop(0)
        if isinstance(holder, list):
            step = _position(holder, step, key)
        elif not isinstance(holder, dict):
            raise InputError(f"override of {key}: {place[-1]} is one value, with no {step!r} in it")
        place.append(step)
        if not steps:
            holder[step] = value
            return tuple(place)
        if isinstance(holder, dict) and holder.get(step) is None:
            holder[step] = {}
        if step in SHORTHANDS and isinstance(holder[step], str):
            holder[step] = {SHORTHANDS[step]: holder[step]}
        holder = holder[step]


def _position(items: list[Any], step: str, key: str) -> int:
    named = [item if isinstance(item, dict) else {} for item in items]
    names = [str(item.get("name") or item.get("model") or i) for i, item in enumerate(named)]
    for spellings in (names, [str(i) for i in range(len(items))]):
        if spellings.count(step) == 1:
            return spellings.index(step)
    raise InputError(f"override of {key}: no one item is {step!r}. {suggestion(step, names)}")
