"""The public model classes: design, threshold and solver in, results out."""
