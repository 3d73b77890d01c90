"""What does the model use? Importance, dependence, interactions and what-if."""
