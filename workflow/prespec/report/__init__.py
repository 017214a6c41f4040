"""From results to tables, figures and documents. Nothing here computes a statistic."""
