"""`nnkit plugins` and `nnkit describe`."""

import inspect
import json
from collections import Counter

import click

from nnkit import host
from nnkit.parameters import parameter_schema, type_text


@click.command()
def plugins() -> None:
    """List the installed models and readers, without importing them."""
    for kind in host.KINDS:
        click.secho(f"{kind}s", bold=True)
        uses = Counter(plugin.name for plugin in host.plugins(kind))
        for plugin in host.plugins(kind):
            clash = f"  (name clash: write {plugin.full_name})" if uses[plugin.name] > 1 else ""
            click.echo(f"  {plugin.name:<16} {plugin.distribution} {plugin.version}{clash}")


@click.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(host.KINDS), help="For a name that is both.")
def describe(name: str, kind: host.Kind | None) -> None:
    """Show what a model or reader does, and its parameters."""
    plugin = host.find(name, *([kind] if kind else []))
    text = inspect.getdoc(plugin.cls)
    click.echo(f"{plugin.name}: a {plugin.kind} from {plugin.distribution} {plugin.version}\n")
    click.echo(f"{text}\n")
    for parameter, schema in parameter_schema(plugin.cls)["properties"].items():
        click.secho(f"{parameter} = {json.dumps(schema.get('default'))}", bold=True, nl=False)
        click.echo(f"  ({type_text(schema)})")
        if doc := schema.get("description"):
            click.echo(click.wrap_text(doc, initial_indent="    ", subsequent_indent="    "))
