"""Imputation across visits, under missing at random or with reference to another arm."""
