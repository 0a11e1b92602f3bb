"""Step 1: opens the tables and rasters, and reads places from them."""
