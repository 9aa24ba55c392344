"""From a design and options to results: one function for each kind of model."""
