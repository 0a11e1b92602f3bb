"""What a plugin implements: a model, reader, writer, metric or split, and its hook."""

#: The modules that a plugin may import from, built in or not. Each lists its names in `__all__`.
PUBLISHED = (
    "nnkit",
    "nnkit.errors",
    "nnkit.progress",
    "nnkit.files",
    "nnkit.reader",
    "nnkit.pages",
    "nnkit.tables",
    "nnkit.tables.cells",
    "nnkit.contracts.gridded",
    "nnkit.contracts.metric",
    "nnkit.contracts.splitter",
    "nnkit.contracts.validation",
    "nnkit.numerics.types",
    "nnkit.numerics.threads",
    "nnkit.numerics.statistics",
    "nnkit.numerics.spatial",
    "nnkit.numerics.multilevel",
    "nnkit.numerics.lsq",
    "nnkit.numerics.local",
    "nnkit.numerics.field",
    "nnkit.numerics.trained",
)
