"""Solvers for linear models: one penalised least-squares engine, and what is built on it.

A solver moves a `LinearFit` to the minimum of `loss + t * penalty`, where the loss is half the
deviance. The square-root loss and the paths are sequences of such solves.
"""
