"""The CPU engine: vector code generated from the problem, compiled by numba's LLVM and cached."""
