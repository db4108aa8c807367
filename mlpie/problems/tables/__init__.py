"""Runs on a table: the problem, its chores, and its own pages."""
