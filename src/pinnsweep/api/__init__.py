"""What Python callers use in place of the workflow."""
