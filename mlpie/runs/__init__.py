"""Datasets, runs, their logs and checkpoints, the work on them, and the result pages."""
