"""Other spellings of a formula, with the same value."""
