"""The types of gridding's settings, each with the looser forms in which users may give it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
)
from pydantic_core import PydanticCustomError

from nnkit.gridding.kinds import KINDS
from nnkit.gridding.sources import RasterName

if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[tuple(KINDS)]


def _listed(value: Any) -> Any:
    """One item as a list, and NumPy's numbers as Python's."""
    value = _plain(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return [value] if isinstance(value, str | Path | int | float) else value


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _as_cells(value: Any) -> list[str]:
    """One value or several, of any type, as a table would write them."""
    several = isinstance(value, list | tuple | set | range) or bool(getattr(value, "ndim", 0))
    values = value if several else [value]
    return ["" if item is None else str(item) for item in values]


def _by_value(given: Any) -> Any:
    """Lists by a value's name, or by "" for all: from a mapping, a list or text like "rain=1,5"."""
    if isinstance(given, Mapping):
        pairs = [(name, item) for name, items in given.items() for item in _as_cells(items)]
    else:
        pairs = [text.rpartition("=")[::2] for text in _as_cells(given)]
    found: dict[str, list[str]] = {}
    for name, text in pairs:
        found.setdefault(name, []).extend(item.strip() for item in text.split(","))
    return found


def _rising(values: list[float]) -> list[float]:
    return sorted(set(values))


def _mode(value: Any, as_declared: Callable[[Any], Any]) -> Any:
    """One complaint, in place of one for each type that it could have been."""
    try:
        return as_declared(value)
    except ValidationError:
        raise PydanticCustomError("mode", "Input should be true, false or 'list'") from None


def _expanded(path: Path) -> Path:
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _as_text(source: Any) -> Any:
    """A path that could be taken for a column's name gets a folder."""
    if not isinstance(source, os.PathLike):
        return source
    text = os.fspath(source)
    return text if RasterName.unless_column(text) else os.curdir + os.sep + text


def _one_or_more(item: Any) -> BeforeValidator:
    return BeforeValidator(_listed, json_schema_input_type=item | list[item])


Names = Annotated[list[str], _one_or_more(str)]
Sources = Annotated[list[Annotated[str, BeforeValidator(_as_text)]], _one_or_more(str)]
Ids = Annotated[list[str], _one_or_more(str | int)]
Wanted = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(_as_cells, json_schema_input_type=str | float | bool | list[str | float]),
]
Positive = Annotated[float, Field(gt=0)]
Factors = Annotated[list[Positive], _one_or_more(Positive)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Probabilities = Annotated[list[Probability], _one_or_more(Probability), AfterValidator(_rising)]
Numbers = Annotated[list[float], _one_or_more(float), AfterValidator(_rising)]
KindNames = Annotated[list[KindName], _one_or_more(KindName)]
Aggregate = Literal["mean", "sum", "min", "max"]
Aggregates = Annotated[list[Aggregate], _one_or_more(Aggregate)]
File = Annotated[Path, AfterValidator(_expanded)]
Files = Annotated[list[File], _one_or_more(Path)]
MapKind = Literal["value", "error", "exceedance", "members", "total", "mean", "period"]
MapKinds = Annotated[list[MapKind], _one_or_more(MapKind)]
Levels = Annotated[
    dict[str, Annotated[list[float], AfterValidator(_rising), Field(min_length=2, max_length=60)]],
    BeforeValidator(_by_value, json_schema_input_type=str | list[float] | dict[str, list[float]]),
]
Colours = Annotated[
    dict[str, Annotated[list[str], Field(min_length=1, max_length=256)]],
    BeforeValidator(_by_value, json_schema_input_type=str | list[str] | dict[str, str | list[str]]),
]
QualityControl = Annotated[bool | Literal["list"], WrapValidator(_mode)]
