"""The mixed model for repeated measures (MMRM), by restricted maximum likelihood (REML)."""
