"""Spectral elements on a box: steady problems of any order, and the method of lines."""
