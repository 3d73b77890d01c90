"""What the page for a reviewer says: its evidence, headline and tables, as plain data."""
