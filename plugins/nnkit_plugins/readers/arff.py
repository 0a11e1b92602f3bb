"""Weka's attribute-relation file format."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import ENCODING_DOC, read_lines
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
MAX_VALUES = 50_000_000
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
JAVA_CODES = {
    **{"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"E": "%a", "EEEE": "%A", "H": "%H", "k": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"S": "%f", "z": "%Z", "Z": "%z", "X": "%z", "%": "%%"},
}


class Attribute(NamedTuple):
    name: str
    kind: str
    categories: list[str]
    #: Of a date, as Java's SimpleDateFormat takes it.
    pattern: str = ""

    @property
    def zero(self) -> str:
        """What a sparse row leaves out."""
        return self.categories[0] if self.categories else "0"


class ArffReader(TableReader):
    """Weka's ARFF, with dense or sparse rows. Nominal attributes become categories."""

    encoding: str | None = param(None, ENCODING_DOC)

    def read(self, path: Path) -> Table:
        attributes: list[Attribute] = []
        lines = enumerate(map(_tokens, read_lines(path, self.encoding).split("\n")), 1)
        for number, tokens in lines:
            keyword = "".join(tokens[:1]).lower()
            if keyword == "@data":
                break
            if keyword == "@attribute":
                attributes.append(_attribute(tokens, number))
        if not attributes:
            raise nnkit.InputError("it declares no @attribute, so it is not ARFF")
        data = {number: tokens for number, tokens in lines if tokens}
        if len(data) * len(attributes) > MAX_VALUES:
            raise nnkit.InputError(f"it has over {MAX_VALUES:,} values: save it as LIBSVM")
        rows = [_row(tokens, attributes, number) for number, tokens in data.items()]
        names = [attribute.name for attribute in attributes]
        index = pd.Index(data, name="line")
        text = self.finished(pd.DataFrame(rows, index, names, dtype=object))
        typed = map(partial(_typed, text), text.names, attributes)
        return replace(text, frame=pd.DataFrame(dict(zip(text.names, typed, strict=True)), index))


def _tokens(line: str) -> list[str]:
    return [token for token in TOKEN.findall(line.strip("\x1a")) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(['\"\\%nrt])", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])


def _time_format(pattern: str) -> str | None:
    """Java's pattern as `strftime`'s, if it has a year."""

    def code(found: re.Match[str]) -> str:
        if not found[1]:  # quoted text
            return found[0][1:-1].replace("%", "%%") or "'"
        if (known := JAVA_CODES.get(found[0]) or JAVA_CODES.get(found[1])) is None:
            raise nnkit.InputError(f"{found[0]!r} in the date format {pattern!r} cannot be read")
        return known

    form = re.sub(r"([A-Za-z%])\1*|'[^']*'", code, pattern)
    return form if "%y" in form.lower() else None


def _attribute(tokens: list[str], line: int) -> Attribute:
    kind = "".join(tokens[2:3]).lower()
    if kind not in ("numeric", "real", "integer", "string", "date", "{"):
        raise nnkit.InputError(f"line {line}: attributes of type {kind!r} cannot be read")
    pattern = " ".join(map(_unquoted, tokens[3:])) if kind == "date" else ""
    listed = tokens[3:-1] if kind == "{" else []
    return Attribute(
        _unquoted(tokens[1]), kind, list(dict.fromkeys(map(_unquoted, listed))), pattern
    )


def _row(tokens: list[str], attributes: list[Attribute], line: int) -> list[str | None]:
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] == "{":
        row: list[str | None] = [attribute.zero for attribute in attributes]
        places = tokens[1:-1:2]
        if len(tokens) % 2 or not all(p.isdecimal() and int(p) < len(row) for p in places):
            raise nnkit.InputError(f"line {line} is not a sparse row, like {{0 1.5, 3 yes}}")
        for place, value in zip(places, values[2:-1:2], strict=True):
            row[int(place)] = value
        return row
    if len(values) != len(attributes):
        raise nnkit.InputError(
            f"line {line} has {len(values)} values, and there are {len(attributes)} attributes"
        )
    return values


def _typed(text: Table, name: str, attribute: Attribute) -> Any:
    column = text.frame[name]
    if not text.time_format and (form := _time_format(attribute.pattern)):
        times = replace(text, time_format=form, time_zone="none").times(name)
        return times.tz_localize("UTC") if re.search("%[zZ]", form) else times
    if attribute.kind in ("string", "date"):
        return column.infer_objects()
    if attribute.kind != "{":
        return text.numbers(name)
    if len(unknown := column[column.notna() & ~column.isin(attribute.categories)]):
        raise nnkit.InputError(
            f"line {unknown.index[0]}: {unknown.iloc[0]!r} is not among the values "
            f"declared for {attribute.name!r}"
        )
    return pd.Categorical(column, attribute.categories)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return ArffReader
