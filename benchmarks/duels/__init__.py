"""An exact explanation against a wrong one, on models whose true answers are known."""
