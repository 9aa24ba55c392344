"""The dual solver of the support vector machine, and what is built on it."""
