"""R's values, and the R that rpy2 embeds. Nothing here knows of models."""
