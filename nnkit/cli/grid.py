"""`nnkit grid`, whose options are the fields of `GridSettings`, and `nnkit init`."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from nnkit import host
from nnkit.cli.options import settings_option, table_options, typed
from nnkit.host.reading import choose_reader

SHORT_FLAGS = {"output": "-o", "jobs": "-j"}
#: An option takes one item, and is repeated.
SINGULARS = {"quantiles": "quantile", "covariates": "covariate", "maps": "map"}
SINGULARS |= {"thresholds": "threshold"}
SHARED = ("file", "reader", "reader_options", "missing", "parameters")  # spelt as in `nnkit fit`
COLUMNS = ("value", "direction", "lon", "lat", "x", "y", "elevation", "station", "time")
METAVARS = {"region": "W E S N", **dict.fromkeys((*COLUMNS, "area_name"), "COLUMN")}
METAVARS |= dict.fromkeys(["background", "background_terrain", "covariates"], "FILE|COLUMN")
METAVARS |= {
    "quantiles": "PROBABILITY",
    "scale": "FACTOR",
    "trust": "STATION",
    "where": "COLUMN=VALUE",
}


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make many lasting objects, which the collector would search again and again."""
    before, collecting = len(sys.modules), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > before:
            gc.freeze()
        if collecting:
            gc.enable()


class SettingsCommand(click.Command):
    """Builds its options on first use, so that other commands do not wait for pydantic."""

    @cached_property
    def options(self) -> list[click.Parameter]:
        with _importing():
            from nnkit.gridding import GridSettings

        fields = GridSettings.model_fields
        return [_option(name, field) for name, field in fields.items() if name not in SHARED]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.options, *super().get_params(ctx)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """--quality-control is a flag, which only the word "list" may follow as its value."""
        listing = False
        rest: list[str] = []
        for word in args:
            if word == "list" and rest[-1:] == ["--quality-control"]:
                listing = True
            elif word == "--quality-control=list":
                listing = True
                rest.append("--quality-control")
            else:
                listing &= word not in ("--quality-control", "--no-quality-control")
                rest.append(word)
        left = super().parse_args(ctx, rest)
        if listing:
            ctx.params["quality_control"] = "list"
        return left


def _option(name: str, field: Any) -> click.Option:
    """Values stay text, for the settings to convert and check."""
    flag, hint = f"--{SINGULARS.get(name, name).replace('_', '-')}", field.annotation
    if bool in (hint, *get_args(hint)):
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=field.description)
    return click.Option(
        [name, SHORT_FLAGS[name], flag] if name in SHORT_FLAGS else [name, flag],
        multiple=get_origin(hint) is list or name == "where",
        callback=_conditions if name == "where" else None,
        nargs=4 if name == "region" else 1,
        required=name in ("value", "output"),
        metavar=METAVARS.get(name, "FILE" if "Path" in str(hint) else name.split("_")[-1].upper()),
        help=field.description,
    )


def _conditions(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> Any:
    """A column that is repeated may have any of its values."""
    conditions: dict[str, list[str]] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not (column and equals):
            raise click.BadParameter(f"write COLUMN=VALUE, not {pair!r}")
        conditions.setdefault(column.strip(), []).append(value)
    return conditions


@click.command(cls=SettingsCommand)
@click.argument("file", nargs=-1, required=True)
@settings_option("--set", "parameters", "A parameter of the model.")
@table_options
def grid(options: dict[str, str], parameters: dict[str, str], **given: Any) -> None:
    """Grid station reports, or estimate them at given points.

    Coordinate, elevation, station and time columns are recognised by their usual names. Repeat
    --value and --kind for several variables, and -o for several outputs. Several files, or a
    pattern such as 'data/*.csv', make one table.
    """
    with _importing():
        from nnkit.gridding import GridSettings, job

    given["file"] = list(given["file"]) if given["file"][1:] else given["file"][0]
    if options:
        reader = choose_reader(given["file"], given["reader"])
        given["reader_options"] = typed(reader.cls, options)
    if model := given["model"]:
        parameters = typed(host.find(model, "model").cls, parameters)
    given = {name: value for name, value in given.items() if value not in (None, ())}
    job.run(GridSettings.checked({**given, "parameters": parameters}))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def init(folder: Path) -> None:
    """Write starter configs and synthetic station data into FOLDER."""
    from nnkit.gridding.starter import write_starter

    for path in write_starter(folder):
        click.echo(f"Wrote {path}")
    click.echo(f"\nNext: nnkit run {folder / 'grid.yaml'}\n  or: nnkit run {folder / 'study.yaml'}")
