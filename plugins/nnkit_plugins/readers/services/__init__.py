"""Readers of the files that weather services publish, each known by its signature."""
