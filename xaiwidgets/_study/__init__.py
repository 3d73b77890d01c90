"""Studies: how they are made, questioned and stored."""
