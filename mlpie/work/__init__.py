"""Leases, workers, and the registry of background tasks. It knows no particular work."""
