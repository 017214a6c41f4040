"""The keys of a plan, one module a section."""
