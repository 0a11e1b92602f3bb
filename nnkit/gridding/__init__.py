"""Station reports to grids, maps and reports."""

from nnkit.gridding.settings import GridSettings

__all__ = ["GridSettings"]
