"""Finding things out about a model by running it on a few rows."""
