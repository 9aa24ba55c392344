"""Results in words and pictures: summaries, figures and the HTML page."""
