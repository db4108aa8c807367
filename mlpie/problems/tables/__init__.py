"""Formulas for a table, as a problem of the app."""
