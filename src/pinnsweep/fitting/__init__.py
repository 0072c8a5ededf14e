"""Fits networks directly to the reference. They see it, so they serve as a diagnosis only."""
