"""Numba functions on plain arrays. `jit` and `threads` own compilation and threading."""
