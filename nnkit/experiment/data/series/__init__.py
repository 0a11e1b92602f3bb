"""Time series: their rows in time, the windows that models see, trend and season, and baselines."""
