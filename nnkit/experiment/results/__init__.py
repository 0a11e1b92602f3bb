"""Stores the results of trials, ranks the models, and writes the results folder."""
