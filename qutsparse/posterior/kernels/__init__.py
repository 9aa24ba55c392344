"""The compiled inner loop of the sampler, which exchanges one term at a time."""
