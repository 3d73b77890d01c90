"""The Jupyter widgets, and the payloads that they send to the browser."""
