"""How sure a needle is: the posterior over sets of terms, and the findings that it gives."""
