"""The saved study: a zip archive of NumPy arrays, one of which holds a JSON manifest."""
