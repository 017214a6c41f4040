"""Checks of an output folder that need nothing from outside it."""
