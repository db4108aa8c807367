"""Distil a controller of any kind into formulas."""
