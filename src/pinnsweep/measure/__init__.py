"""Compares one trained network with the reference."""
