"""Tree ensembles read out of their libraries, and their Shapley values."""
