"""Where things are integrated, sampled and checked."""
