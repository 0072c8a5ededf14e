"""The names of the grid's axes, of a study's tables and of the optimizers that need no definition."""

AXES = ("problem", "width", "depth", "activation", "optimizer", "points", "sampler", "features", "train_on")
TABLES = ("runs", "quantities", "sizes", "reach", "generalization", "markov", "tests")
PRESET_NAMES = ("auto", "adam", "lbfgs", "adam+lbfgs", "lm", "ssbroyden")
