"""Running explainers on a model: in chunks, cached, and only while it stays the same."""
