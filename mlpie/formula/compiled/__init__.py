"""Formulas as flat arrays, and numba code that evaluates, differentiates and fits them."""
