"""What happens at each step. flow.py puts them in order."""
