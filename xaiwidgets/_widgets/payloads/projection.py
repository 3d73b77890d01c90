"""The scatter plot's axes, which the widgets share with `plots`."""

from ..._study.projection import projections, spread_rows

__all__ = ["projections", "spread_rows"]
