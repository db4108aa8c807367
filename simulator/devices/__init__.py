"""Whether a GPU can be trusted: its name, and the verdict of `simulator.device_check` on it."""
