"""Bias, coverage and size of prespec's methods, in simulated studies whose truth is known."""
