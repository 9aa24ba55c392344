"""The model: typed terms, the background beside them, and their priors."""
