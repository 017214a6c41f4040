"""Procedures that control the chance of any false rejection. They are listed in plan/schema/multiplicity.py."""
