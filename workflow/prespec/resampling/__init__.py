"""Everything that repeats a strategy: stability, validation and simulation."""
