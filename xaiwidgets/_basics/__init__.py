"""What every layer may use: checks of arguments, cancelling, and reading the user's code."""
