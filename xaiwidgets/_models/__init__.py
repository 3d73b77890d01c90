"""A private copy of the user's model, behind one adapter, and what of it is explained."""
