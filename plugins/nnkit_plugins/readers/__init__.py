"""Reader plugins, one module each."""
