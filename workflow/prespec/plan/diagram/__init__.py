"""Causal diagrams: their notation, and what they say about a model's terms."""
