"""Adds new times to a cube, which remembers its settings, its stations and what was learnt."""
