"""Step 2: from the rows of a table to one screened report for each station and time."""
