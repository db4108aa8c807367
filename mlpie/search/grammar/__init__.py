"""A user's grammar in BNF: its text, the formulas that it allows, and how to vary them."""
