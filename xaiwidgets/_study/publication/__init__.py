"""A study as text for a paper: its scores as CSV and LaTeX, and its methods."""
