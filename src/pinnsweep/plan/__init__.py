"""From a config to jobs. Planning imports neither torch nor numba and, for known problems, not even SymPy."""
