"""Read the files that scientists have."""
