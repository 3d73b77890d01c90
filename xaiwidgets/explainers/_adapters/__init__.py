"""What users pass as explainers, other than the built-in methods: a file for each kind."""
