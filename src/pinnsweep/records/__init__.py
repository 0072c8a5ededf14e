"""The data that passes between stages. Planning reads it, so nothing here imports NumPy."""
