"""The checks behind the methods of `Study`, one to a file."""
