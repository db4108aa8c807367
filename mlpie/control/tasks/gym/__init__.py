"""Any Gymnasium environment with a vector observation."""
