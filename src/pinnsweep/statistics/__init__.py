"""From measurements to a study's tables."""
