"""From settings and seeds to trained weights."""
