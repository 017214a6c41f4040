"""Sensitivity analyses of an exposure's effect. `analyses.py` lists them."""
