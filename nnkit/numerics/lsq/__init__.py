"""Least-squares RBF networks: their solvers, their self-tuning and their training by gradient."""
