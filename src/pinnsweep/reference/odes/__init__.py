"""Equations in one coordinate, by SciPy."""
