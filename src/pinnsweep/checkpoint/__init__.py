"""Trained networks on disk, and as functions."""
