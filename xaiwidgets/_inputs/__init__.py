"""What users bring, turned once into one checked form."""
