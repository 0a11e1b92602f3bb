"""Model plugins, one module each."""
