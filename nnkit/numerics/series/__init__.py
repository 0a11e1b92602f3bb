"""The season and the level of a time series."""
