"""What is reported of a fit: credible sets, effects, associations and the average."""
