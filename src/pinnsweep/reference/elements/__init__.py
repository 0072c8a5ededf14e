"""Finite elements on any region, by NGSolve. Only solving imports it."""
