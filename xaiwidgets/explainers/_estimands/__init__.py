"""What an attribution can claim to be, and how to measure that on the model: a file for each."""
