"""Distil a controller of any kind into formulas (thesis 11.3.2)."""
