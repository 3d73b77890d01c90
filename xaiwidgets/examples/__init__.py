"""Small trained networks with their data, ready to explore."""

from ._load import load

__all__ = ["load"]
