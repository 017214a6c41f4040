"""The append-only record of plans, locks and runs, and the status that follows from it."""
