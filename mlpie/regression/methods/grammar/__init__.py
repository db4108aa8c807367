"""Regression under a user's grammar. A formula is then the whole model, with no a + b · f."""
