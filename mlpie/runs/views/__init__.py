"""The pages that every kind of run shares."""
