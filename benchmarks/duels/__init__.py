"""An exact explanation against a wrong one, on models whose true answers are known."""

from .report import main

__all__ = ["main"]
