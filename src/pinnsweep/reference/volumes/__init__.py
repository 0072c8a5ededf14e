"""Conservation laws, with their shocks."""
