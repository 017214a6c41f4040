"""Importing this loads what the writers need, so that a worker can do so while the models are being fitted."""

from importlib import import_module

from prespec.report import pdf

for _name in ("write", "figures", "word"):
    import_module(f"prespec.report.{_name}")
import_module("pikepdf")
pdf.load_weasyprint()
