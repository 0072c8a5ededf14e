"""Solutions that are one polynomial over the whole domain."""
