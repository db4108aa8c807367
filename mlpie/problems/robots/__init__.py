"""Evolving controllers as a problem of the app: its jobs, chores, form and pages."""
