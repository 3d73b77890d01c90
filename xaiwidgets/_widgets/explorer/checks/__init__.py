"""The checks behind the explorer's tabs."""
