"""Puts the statistics together into the parts of results.json."""
