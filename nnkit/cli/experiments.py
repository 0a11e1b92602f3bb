"""`nnkit run`, `nnkit check` and `nnkit schema`."""

import json
from pathlib import Path
from typing import Any

import click

from nnkit.files import atomic_write


def _parsed(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    from nnkit.experiment.overrides import parse_override

    return dict(map(parse_override, texts))


config_argument = click.argument("config", type=click.Path(path_type=Path))
overrides_option = click.option(
    "-s",
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_parsed,
    help="Override a value, as in seeds=3 or models.knn.parameters.n_neighbors=5.",
)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=1, help="How many local processes to use."
)


@click.command()
@config_argument
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="DIR", help="The results folder."
)
@overrides_option
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def run(config: Path, **options: Any) -> None:
    """Run a config: compare models, grid stations, or both. A rerun resumes."""
    from nnkit.experiment import runner, tables

    job, failed = runner.prepare(config, **options), 0
    if results := job.compare():
        tables.print_ranking(results.ranking)
        click.echo(f"Results are in {results.folder}")
        failed = (results.trials["status"] != "ok").sum()
    job.make_grid()
    if failed:
        raise click.ClickException(f"{failed:,} trial(s) failed; trials.csv gives each cause")


@click.command()
@config_argument
@overrides_option
@jobs_option
def check(config: Path, **options: Any) -> None:
    """List every problem in a config, its columns, plugins and memory, without fitting."""
    from nnkit.experiment import runner

    job = runner.prepare(config, **options, check_grid=True)
    for line in job.plan.summary():
        click.echo(line)
    work = [f"{len(job.plan.trials):,} trials"] * bool(job.plan.trials) + ["a grid"] * bool(
        job.grid
    )
    click.echo(f"{config} is ready to run: {' and '.join(work)}.")


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A file to write it to.")
def schema(output: Path | None) -> None:
    """Print the JSON Schema of a config, which gives editors completion for installed plugins."""
    from nnkit.experiment.schema import config_schema

    text = json.dumps(config_schema(), indent=2)
    if output is None:
        click.echo(text)
        return
    with atomic_write(output) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
