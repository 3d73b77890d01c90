"""The Jupyter widgets, and the payloads that they send to the browser."""

from .entry import explore

__all__ = ["explore"]
