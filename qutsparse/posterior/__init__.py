"""The posterior over sets of terms, by Markov chain Monte Carlo."""
