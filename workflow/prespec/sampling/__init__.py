"""Keyed seeds, and the ways of drawing rows."""
