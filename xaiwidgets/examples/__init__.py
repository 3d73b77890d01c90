"""Small trained networks with their data, ready to explore."""

from xaiwidgets.examples._load import load

__all__ = ["load"]
