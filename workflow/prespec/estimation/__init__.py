"""Design matrices, likelihoods, fitting, inference and diagnostics."""
