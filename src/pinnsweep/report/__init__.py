"""The one page to open."""
