"""LIME (Ribeiro, Singh and Guestrin, 2016): one `Surrogate`, fitted to samples around a row.

Only the samples differ: Gaussian noise in `tabular.py`, and masks of a game in the other two.
"""
