"""The names of the grid's axes and of a study's tables."""

AXES = ("problem", "width", "depth", "activation", "optimizer", "points", "sampler", "train_on")
TABLES = ("runs", "quantities", "sizes", "reach", "generalization", "markov", "tests")
