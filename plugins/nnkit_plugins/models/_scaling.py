"""What the models that measure distances say of their `scaling` parameter."""

SCALING_DOC = (
    "Whether to divide each input by its spread. 'auto' does so only where the spreads differ "
    "widely and the data call for it; use 'none' for map coordinates."
)
