"""Turns each model section into trials, and runs them."""
