"""What spectral and finite elements share: from a weak form to its solution, steady or in time."""
