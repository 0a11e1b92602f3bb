"""Step 3: the cells or points at which values are wanted."""
