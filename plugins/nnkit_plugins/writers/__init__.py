"""Writer plugins, one module each."""
