"""What a study holds (`Record`), and its pairs and model (`Analysis`)."""
