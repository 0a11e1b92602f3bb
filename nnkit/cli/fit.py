"""`nnkit fit` and `nnkit predict`."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

import nnkit
from nnkit import host
from nnkit.files import protect_inputs
from nnkit.parameters import parameter_problem

log = logging.getLogger("nnkit")


def _settings(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {wrong[0]!r}")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def _names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",")]


def _typed(cls: type, settings: dict[str, str]) -> dict[str, Any]:
    """Each text as the first reading that its parameter accepts: a value, text, or a list."""
    typed = {}
    for name, text in settings.items():
        items = [item.strip() for item in text.strip("[]()").rstrip(",").split(",")]
        readings = [_value(text), text, [*map(_value, items)], items]
        valid = (value for value in readings if not parameter_problem(cls, name, value))
        typed[name] = next(valid, readings[0])
    return typed


def _value(text: str) -> Any:
    for parse in (json.loads, float, {"true": True, "false": False, "none": None}.__getitem__):
        with suppress(ValueError, KeyError):
            return parse(text if parse is json.loads else text.lower())
    return text


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say how to read FILE."""
    for option in [
        click.option(
            "--read",
            "options",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_settings,
            help="A reader's option, such as decimal=, or day_first=true. Repeatable.",
        ),
        click.option("--missing", multiple=True, help="A marker of missing values. Repeatable."),
        click.option("--reader", help="The reader, if the file's extension does not tell."),
    ]:
        command = option(command)
    return command


def _read(file: str, reader: str | None, missing: tuple[str, ...], options: dict[str, str]) -> Any:
    from nnkit.reading import reader_for

    typed = _typed(host.find(reader or reader_for(file), "reader").cls, options)
    return nnkit.read(file, reader, **typed | ({"missing": list(missing)} if missing else {}))


@click.command()
@click.argument("file")
@click.option("--target", required=True, multiple=True, callback=_names, help="Columns to predict.")
@click.option("--inputs", multiple=True, callback=_names, help="Input columns. Default: the rest.")
@click.option("--model", "name", default="rbf-iterative", show_default=True, help="The model.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings,
    help="A model's parameter, such as smoothing=0. Repeatable.",
)
@table_options
@click.option("-o", "--output", required=True, help="The model file to write.")
def fit(
    file: str,
    target: list[str],
    inputs: list[str],
    name: str,
    settings: dict[str, str],
    output: str,
    **reading: Any,
) -> None:
    """Fit a model to a table, and save it. A target of text makes it a classifier."""
    from nnkit.features import holds_labels
    from nnkit.fitting import fit_table
    from nnkit.tables import find_column

    protect_inputs([output], [file])
    cls = host.find(name, "model").cls
    model, table = nnkit.create(name, **_typed(cls, settings)), _read(file, **reading)
    can_classify = "task" not in settings and not parameter_problem(cls, "task", "classification")
    if can_classify and holds_labels(table[find_column(table, target[0])]):
        model.set_params(task="classification")
    nnkit.save(fit_table(model, table, target, inputs), output)
    log.info("Saved %r to %s.", model, output)


@click.command()
@click.argument("model")
@click.argument("file")
@click.option("--inputs", multiple=True, callback=_names, help="Input columns, if named otherwise.")
@click.option("--std", is_flag=True, help="Also write standard deviations, if the model has them.")
@table_options
@click.option("-o", "--output", required=True, help="The CSV file to write.")
def predict(
    model: str, file: str, inputs: list[str], std: bool, output: str, **reading: Any
) -> None:
    """Write a table's rows with a saved model's predictions."""
    from nnkit.fitting import predict_table
    from nnkit.reading import reader_for
    from nnkit.tables import write_csv

    protect_inputs([output], [model, file])
    if reader_for(output) != "csv":
        raise nnkit.InputError(f"predictions are written as CSV, so {output} needs another name")
    result = predict_table(nnkit.load(model), _read(file, **reading), inputs, std)
    write_csv(result, output)
    log.info("Wrote %s rows to %s, with column %r.", f"{len(result):,}", output, result.columns[-1])
