"""A formula as text, code and mathematics."""
