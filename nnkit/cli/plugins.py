"""`nnkit plugins` and `nnkit describe`."""

import json
from collections import Counter

import click

from nnkit import host
from nnkit.contracts import docstrings
from nnkit.contracts.parameters import parameter_schema, type_text


@click.command()
def plugins() -> None:
    """List the installed plugins of each kind, without importing them."""
    for kind in host.KINDS:
        click.secho(f"{kind}s", bold=True)
        uses = Counter(plugin.name for plugin in host.plugins(kind))
        for plugin in host.plugins(kind):
            clash = f"  (name clash: write {plugin.full_name})" if uses[plugin.name] > 1 else ""
            click.echo(f"  {plugin.name:<17} {plugin.distribution} {plugin.version}{clash}")


@click.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(host.KINDS), help="Show only a plugin of this kind.")
def describe(name: str, kind: host.PluginKind | None) -> None:
    """Show what a plugin does, and its parameters."""
    for number, plugin in enumerate(host.named(name, *([kind] if kind else host.KINDS))):
        if number:
            click.echo()
        _describe(plugin)


def _describe(plugin: host.Plugin) -> None:
    text = docstrings.prose(plugin.cls)
    click.echo(f"{plugin.name}: a {plugin.kind} from {plugin.distribution} {plugin.version}\n")
    click.echo(f"{text}\n")
    if plugin.kind == "writer":
        click.echo(f"It writes outputs that end in {' or '.join(plugin.suffixes)}.")
        return
    if plugin.kind == "metric":
        click.echo(f"It scores {plugin.cls.task}, and {plugin.cls.best()} wins.")
        return
    for parameter, schema in parameter_schema(plugin.cls)["properties"].items():
        click.secho(f"{parameter} = {json.dumps(schema.get('default'))}", bold=True, nl=False)
        click.echo(f"  ({type_text(schema)})")
        if doc := schema.get("description"):
            click.echo(click.wrap_text(doc, initial_indent="    ", subsequent_indent="    "))
