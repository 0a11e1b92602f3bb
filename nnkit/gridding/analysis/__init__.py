"""Step 4: the statistics, from one time's reports to values and errors at the targets."""
