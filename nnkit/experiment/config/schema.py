"""The JSON Schema of a config, with the parameters of every installed plugin."""

import logging
from typing import Any

from nnkit import host
from nnkit.contracts.parameters import parameter_schema
from nnkit.errors import PluginError
from nnkit.experiment.config.sections import Config

KINDS_WITH_PARAMETERS: tuple[host.PluginKind, ...] = ("model", "reader")
#: The sections that name a plugin: its kind, the key that names it, and the key of its parameters.
USES: list[tuple[str, host.PluginKind, str, str]] = [
    ("ModelSection", "model", "model", "parameters"),
    ("DataSection", "reader", "reader", "options"),
    ("SourceSection", "reader", "reader", "options"),
    ("GridSettings", "model", "model", "parameters"),
    ("GridSettings", "reader", "reader", "reader_options"),
]


def config_schema() -> dict[str, Any]:
    """The schema. A plugin that cannot be loaded is left out, with a warning."""
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **Config.model_json_schema(),
    }
    definitions = schema["$defs"]
    plugins = {kind: _loadable(kind) for kind in KINDS_WITH_PARAMETERS}
    for found in plugins.values():
        for plugin in found:
            definitions[_name(plugin)] = parameter_schema(plugin.cls)
    for section, kind, naming_key, parameters_key in USES:
        properties = definitions[section]["properties"]
        properties[naming_key] = _names(kind) | {
            "description": properties[naming_key]["description"]
        }
        definitions[section].setdefault("allOf", []).extend(
            _rule(plugin, naming_key, parameters_key, properties) for plugin in plugins[kind]
        )
    metric, method = _names("metric"), {"enum": ["auto", *_names("split")["enum"]]}
    definitions["Split"]["properties"]["method"] |= method
    for keys in (schema["properties"], definitions["DataSection"]["properties"]):
        keys["metric"] |= metric
        keys["split"] = {
            "anyOf": [method, {"$ref": "#/$defs/Split"}],
            "description": keys["split"]["description"],
        }
    schema["properties"]["metrics"]["anyOf"] = [metric, {"type": "array", "items": metric}]
    grid = definitions["GridSettings"]
    del grid["required"]  # any key may be among the defaults
    schema["properties"]["grid_defaults"]["anyOf"][0] = {"$ref": "#/$defs/GridSettings"}
    entrants = {"enum": [*_names("model")["enum"], "grid"]}
    definitions["ModelSection"]["properties"]["model"] |= entrants
    entry = {"anyOf": [entrants, {"$ref": "#/$defs/ModelSection"}]}
    schema["properties"]["models"]["anyOf"] = [entry, {"type": "array", "items": entry}]
    return schema


def _loadable(kind: host.PluginKind) -> list[host.Plugin]:
    found = []
    for plugin in host.plugins(kind):
        try:
            parameter_schema(plugin.cls)
            found.append(plugin)
        except PluginError as error:
            logging.getLogger("nnkit").warning("Left out of the schema: %s", error)
    return found


def _name(plugin: host.Plugin) -> str:
    return f"{plugin.kind}.{plugin.distribution}.{plugin.name}"


def _names(kind: host.PluginKind) -> dict[str, Any]:
    known = host.plugins(kind)
    return {"enum": list(dict.fromkeys([p.name for p in known] + [p.full_name for p in known]))}


def _rule(plugin: host.Plugin, naming_key: str, parameters_key: str, keys: Any) -> dict[str, Any]:
    """Where a section names this plugin, its parameters and sweeps are that plugin's."""
    lists = {
        name: {"type": "array", "items": schema, "description": schema.get("description", "")}
        for name, schema in parameter_schema(plugin.cls)["properties"].items()
    }
    sweep = {"properties": lists, "patternProperties": {r"\.": {}}, "additionalProperties": False}
    then = {key: sweep for key in ("sweep", "tune") if key in keys}
    named = {naming_key: {"enum": [plugin.name, plugin.full_name]}}
    return {
        "if": {"properties": named, "required": [naming_key]},
        "then": {"properties": {parameters_key: {"$ref": f"#/$defs/{_name(plugin)}"}, **then}},
    }
