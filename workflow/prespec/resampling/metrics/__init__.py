"""How well predictions match outcomes, on weighted rows."""
