"""Bounds of the PyTorch engine that planning must know too."""

JET_ENTRIES = 2**24
"""In all layers of the networks that are judged at once."""
WIDEST_FUSED = 2048
"""More neurons would not fit the registers of a GPU's multiprocessor."""
UPDATED_COLUMNS = 512
"""Of Broyden's matrices, that one kernel updates."""
BLOCKS = 4096
"""Of threads: enough to fill a large GPU several times."""
