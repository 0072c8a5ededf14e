"""The problem language: text in, SymPy expressions out."""
