"""Options that several commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

import nnkit
from nnkit import host
from nnkit.parameters import parameter_problem
from nnkit.reading import reader_for

Command = Callable[..., None]
WORDS = {"true": True, "false": False, "none": None, "null": None}


def settings_option(flag: str, name: str, doc: str) -> Callable[[Command], Command]:
    """A repeatable NAME=VALUE option, which reaches the command as a dict of text."""
    return click.option(
        flag, name, multiple=True, metavar="NAME=VALUE", callback=_pairs, help=f"{doc} Repeatable."
    )


def table_options(command: Command) -> Command:
    """Adds the arguments of `reader_options` that say how to read a file."""
    for option in [
        settings_option("--read", "options", "A reader's option, such as day_first=true."),
        click.option("--missing", multiple=True, help="A marker of missing values. Repeatable."),
        click.option("--reader", help="The reader, if the file's extension does not tell."),
    ]:
        command = option(command)
    return command


def reader_options(
    file: str, reader: str | None, missing: tuple[str, ...], options: dict[str, str]
) -> dict[str, Any]:
    """The keyword arguments of `nnkit.read`, from what `table_options` gathered."""
    values = typed(host.find(reader or reader_for(file), "reader").cls, options)
    return {"reader": reader, **values} | ({"missing": list(missing)} if missing else {})


def read_table(file: str, **reading: Any) -> Any:
    return nnkit.read(file, **reader_options(file, **reading))


def split_names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """The callback of a repeatable option that also takes names parted by commas."""
    return [name.strip() for value in values for name in value.split(",")]


def typed(cls: type, settings: dict[str, str]) -> dict[str, Any]:
    """Each text as the first reading that its parameter accepts: a value, text, or a list."""
    values = {}
    for name, text in settings.items():
        items = [item.strip() for item in text.strip("[]()").rstrip(",").split(",")]
        lists = [[*map(_value, items)], items]
        readings = [*lists, text] if len(items) > 1 else [_value(text), text, *lists]
        valid = (value for value in readings if not parameter_problem(cls, name, value))
        values[name] = next(valid, _value(text))
    return values


def _pairs(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {wrong[0]!r}")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def _value(text: str) -> Any:
    for parse in (json.loads, float):
        with suppress(ValueError):
            return parse(text)
    return WORDS.get(text.lower(), text)
