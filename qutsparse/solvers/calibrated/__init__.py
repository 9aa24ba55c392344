"""The calibrated fit: a search for the model whose every part earns its charge.

docs/method.md describes the steps. `search.find_needles` runs them.
"""
