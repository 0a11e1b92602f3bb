"""Finds plugins, chooses among them, and saves and loads models."""

from nnkit.host.registry import (
    KINDS,
    REGISTERED,
    Plugin,
    PluginKind,
    claiming,
    create,
    find,
    forget_plugins,
    named,
    offering,
    plugins,
    register,
)

__all__ = [
    "KINDS",
    "REGISTERED",
    "Plugin",
    "PluginKind",
    "claiming",
    "create",
    "find",
    "forget_plugins",
    "named",
    "offering",
    "plugins",
    "register",
]
