"""One likelihood a family, over weighted rows."""
