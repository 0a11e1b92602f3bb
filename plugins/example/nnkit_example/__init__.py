"""A model, a reader and a writer for nnkit: the tutorial in docs/plugins.md."""
