"""Runs the analyses in batches, here or on workers, and keeps those of a long job."""
