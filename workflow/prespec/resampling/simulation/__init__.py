"""Tries each analysis on data whose truth is known."""
