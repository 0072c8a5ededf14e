"""Fields as functions: what networks and references have in common."""
