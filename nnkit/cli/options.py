"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import InputError
from nnkit.host import reading

if TYPE_CHECKING:
    from nnkit.tables import Table

Command = Callable[..., None]


def settings_option(
    flags: str, name: str, doc: str, metavar: str = "NAME=VALUE"
) -> Callable[[Command], Command]:
    """A repeatable NAME=VALUE option, which reaches the command as a dict of text.

    `flags` is one flag, or several parted by spaces.
    """
    about = f"{doc} Repeatable."
    return click.option(
        *flags.split(), name, multiple=True, metavar=metavar, callback=_pairs, help=about
    )


def table_options(command: Command) -> Command:
    """Adds the options that say how to read a file."""
    for option in [
        settings_option("--read", "options", "A reader's option, such as day_first=true."),
        click.option("--missing", multiple=True, help="A marker of missing values. Repeatable."),
        click.option("--reader", help="The reader, if the file's extension does not tell."),
    ]:
        command = option(command)
    return command


def read_table(
    file: str, reader: str | None, missing: tuple[str, ...], options: dict[str, str]
) -> "Table":
    """A file, read as the arguments that `table_options` gathered say."""
    plugin = reading.choose_reader(file, reader)
    markers = {"missing": list(missing)} if missing else {}
    return reading.read_table(file, reader, typed(plugin.cls, options) | markers)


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


def yaml_value(text: str, source: str) -> Any:
    """A value as a config would read it. `source` names it in an error."""
    from nnkit.experiment.config.yaml_text import parse_value

    return parse_value(text, source)


def _pairs(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            if option.name == "overrides":  # a fault of the config, with the status of the others
                raise InputError(f"write {option.opts[-1]} {option.metavar}, not {pair!r}")
            raise click.BadParameter(f"write {option.metavar}, not {pair!r}")
        settings[name.strip()] = text
    return settings


def _value(text: str) -> Any:
    """As in a config, except that "none" is null too, and marks such as | and # stay text."""
    if text.lower() in ("none", "null"):
        return None
    try:
        value = yaml_value(text, "a value")
    except InputError:
        return text
    is_enclosed = text.lstrip().startswith(("[", "{", '"'))
    return value if is_enclosed or isinstance(value, bool | int | float) else text
