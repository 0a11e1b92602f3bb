"""Dates and times: as people write them, as programs count them, and in their zones."""

from nnkit.tables.times.column import stamps_of, time_text
from nnkit.tables.times.written import looks_like_time

__all__ = ["looks_like_time", "stamps_of", "time_text"]
