"""Variable selection: one small policy a method, over one shared search."""
