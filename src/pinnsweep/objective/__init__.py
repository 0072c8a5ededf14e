"""From a problem to a loss: a weighted sum of pointwise terms in the network's jets."""
