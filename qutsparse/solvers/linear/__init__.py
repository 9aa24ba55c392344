"""Solvers for linear models: one penalised least-squares engine, and what is built on it.

A `Fit` holds the state for one loss. A solver moves it to the minimum of `loss + t * penalty`,
where the loss is half the residual sum of squares or minus the log-likelihood. The square-root
loss and the paths are sequences of such solves.
"""
