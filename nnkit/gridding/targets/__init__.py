"""Step 3: the cells, points or areas at which values are wanted."""
