"""The types of everything in results.json. They import no NumPy."""
