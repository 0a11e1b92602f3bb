"""A model and a reader for nnkit: the tutorial in docs/plugins.md."""
