"""What a fit reports: tables, summaries, plots and the saved file."""
