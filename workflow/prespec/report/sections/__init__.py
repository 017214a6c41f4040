"""Each module writes one part of a document, as functions from a Report to blocks. outline.py orders them."""
