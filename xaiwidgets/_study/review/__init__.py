"""The report for a reviewer: its evidence, what it may say of rows, and its page."""
