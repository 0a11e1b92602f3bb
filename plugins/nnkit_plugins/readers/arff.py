"""Weka's attribute-relation file format."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import ENCODING_DOC, read_text
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
MAX_VALUES = 50_000_000


class Attribute(NamedTuple):
    name: str
    kind: str
    categories: list[str]

    @property
    def zero(self) -> str:
        """What a sparse row leaves out."""
        return self.categories[0] if self.categories else "0"


class ArffReader(TableReader):
    """Weka's ARFF, with dense or sparse rows. Nominal attributes become categories."""

    encoding: str | None = param(None, ENCODING_DOC)

    def read(self, path: Path) -> Table:
        attributes: list[Attribute] = []
        lines = enumerate(map(_tokens, read_text(path, self.encoding).split("\n")), 1)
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
    return re.sub(r"\\(['\"\\%])", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _attribute(tokens: list[str], line: int) -> Attribute:
    kind = "".join(tokens[2:3]).lower()
    if kind not in ("numeric", "real", "integer", "string", "date", "{"):
        raise nnkit.InputError(f"line {line}: attributes of type {kind!r} cannot be read")
    listed = tokens[3:-1] if kind == "{" else []
    return Attribute(_unquoted(tokens[1]), kind, list(dict.fromkeys(map(_unquoted, listed))))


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
