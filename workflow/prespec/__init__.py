"""Run a registered regression analysis plan, from YAML to a report."""

__version__ = "0.3.0.dev0"
