"""Step 5: describes the result, and hands it to the writer plugins."""
