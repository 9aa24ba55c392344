"""The default method: a search for the model whose every part earns its charge.

Start at `method.find_needles`, which takes the steps of docs/method.md in order.
"""
