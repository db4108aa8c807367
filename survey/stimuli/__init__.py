"""What participants are shown, made from formulas alone: matched pairs, and tasks."""
