"""`nnkit fit` and `nnkit predict`."""

import logging
from pathlib import Path
from typing import Any

import click

import nnkit
from nnkit import host
from nnkit.cli.options import read_table, settings_option, split_names, table_options, typed
from nnkit.contracts.parameters import parameter_problem
from nnkit.files import protect_inputs
from nnkit.host.reading import choose_reader
from nnkit.reader import COMPRESSIONS

log = logging.getLogger("nnkit")


@click.command()
@click.argument("file")
@click.option(
    "--target", required=True, multiple=True, callback=split_names, help="Columns to predict."
)
@click.option(
    "--inputs", multiple=True, callback=split_names, help="Input columns. Default: as in a study."
)
@click.option(
    "--categorical", multiple=True, callback=split_names, help="Columns of numbers that are codes."
)
@click.option("--model", "name", default="rbf-iterative", show_default=True, help="The model.")
@settings_option("--set", "settings", "A model's parameter, such as smoothing=0.")
@table_options
@click.option("-o", "--output", required=True, help="The model file to write.")
def fit(
    file: str,
    target: list[str],
    inputs: list[str],
    categorical: list[str],
    name: str,
    settings: dict[str, str],
    output: str,
    **reading: Any,
) -> None:
    """Fit a model to a table, and save it. A target of text makes it a classifier."""
    from nnkit.fitting import fit_table
    from nnkit.tables.features import holds_labels

    protect_inputs([output], [file])
    cls = host.find(name, "model").cls
    model, table = nnkit.create(name, **typed(cls, settings)), read_table(file, **reading)
    can_classify = "task" not in settings and not parameter_problem(cls, "task", "classification")
    first, declared = table.find(target[0]), [*map(table.find, categorical)]
    if can_classify and (first in declared or holds_labels(table, first)):
        model.set_params(task="classification")
    reader = choose_reader(file, reading["reader"]).cls if "text" in reading["options"] else None
    as_text = map(table.find, typed(reader, reading["options"])["text"] or [] if reader else [])
    declared += [column for column in as_text if column not in map(table.find, target)]
    nnkit.save(fit_table(model, table, target, inputs, declared), output)
    log.info("Saved %r to %s.", model, output)


@click.command()
@click.argument("model")
@click.argument("file")
@click.option(
    "--inputs", multiple=True, callback=split_names, help="Input columns, if named otherwise."
)
@click.option("--std", is_flag=True, help="Also write standard deviations, if the model has them.")
@table_options
@click.option("-o", "--output", required=True, help="The CSV file to write.")
def predict(
    model: str, file: str, inputs: list[str], std: bool, output: str, **reading: Any
) -> None:
    """Write a table's rows with a saved model's predictions."""
    from nnkit.fitting import predict_table
    from nnkit.tables import write_csv

    protect_inputs([output], [model, file])
    suffix = Path(output).suffix.lower()
    if suffix in COMPRESSIONS or (suffix != ".csv" and host.claiming("reader", suffix)):
        raise nnkit.InputError(f"predictions are written as CSV, so {output} needs another name")
    result = predict_table(nnkit.load(model), read_table(file, **reading), inputs, std)
    write_csv(result, output)
    log.info("Wrote %s rows to %s, with column %r.", f"{len(result):,}", output, result.columns[-1])
