"""Dummy data, made from the plan alone, on which the whole plan can be rehearsed."""
