"""The names of the grid's axes, of a study's tables and of the optimizers that need no definition."""

AXES = ("problem", "width", "depth", "activation", "optimizer", "points", "sampler", "features", "windows", "train_on")
TABLES = ("runs", "quantities", "estimates", "sizes", "fits", "reach", "generalization", "markov", "tests")
NETWORK_AXES = ("problem", "depth", "activation", "features", "windows", "train_on")
"""With the width, these say which functions a network can be. The other axes only say how it is trained."""
FEATURES = ("auto", "none", "fourier")
PRESET_NAMES = ("auto", "adam", "lbfgs", "adam+lbfgs", "lm", "ssbroyden")
