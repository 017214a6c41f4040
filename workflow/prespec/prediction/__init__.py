"""Shrinkage, components, averaging and exported models."""
