"""What shows only when a model is run on a few rows."""
