"""Contrasts, standardisation, weighting, imputation and sensitivity analyses."""
