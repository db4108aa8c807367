"""Fit a formula's constants under any loss, and judge the result. Every method uses this."""
