"""From data files to checked rows."""
