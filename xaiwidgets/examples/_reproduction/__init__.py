"""The experiments of the paper, recomputed beside its published values."""
