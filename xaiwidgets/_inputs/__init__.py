"""The user's rows, turned once into one checked form, with a file for each kind of input."""
