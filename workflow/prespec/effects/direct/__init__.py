"""Arms compared with no regression, two at a time and within any strata."""
