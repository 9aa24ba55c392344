"""Typed values: what a fit selected, and how it predicts."""
