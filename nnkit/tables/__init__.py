"""One table for every command: its cells, column roles, numbers, times, units and markers."""

from nnkit.tables.angles import is_degrees
from nnkit.tables.cf import cf_role, cf_times
from nnkit.tables.geodata import FeatureSet
from nnkit.tables.markers import Markers
from nnkit.tables.names import is_identifier, usual_for
from nnkit.tables.table import Table, as_times
from nnkit.tables.times import looks_like_time, time_text
from nnkit.tables.writing import append_csv, write_csv

__all__ = [
    "FeatureSet",
    "Markers",
    "Table",
    "append_csv",
    "as_times",
    "cf_role",
    "cf_times",
    "is_degrees",
    "is_identifier",
    "looks_like_time",
    "time_text",
    "usual_for",
    "write_csv",
]
