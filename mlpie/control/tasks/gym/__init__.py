"""Any Gymnasium environment whose observation is made of numbers and choices."""
