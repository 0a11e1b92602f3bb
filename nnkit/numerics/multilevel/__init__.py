"""Gaussian networks trained by sweeps, on one level or several."""
