"""Optimisation loops, working sets and searches, on plain arrays."""
