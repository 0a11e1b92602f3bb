"""Reads a config and checks its sections, without opening any data."""
