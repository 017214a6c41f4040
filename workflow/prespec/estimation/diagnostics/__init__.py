"""How well a fitted model meets its assumptions."""
