"""The methods that search for a table's formulas."""
