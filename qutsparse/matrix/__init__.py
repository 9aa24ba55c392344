"""The features, however they are stored. `Matrix` is all that the rest of the code sees."""
