"""Which reports are errors, and which are weather."""
