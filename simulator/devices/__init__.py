"""Whether a GPU can be trusted: its name, its check against the CPU, and the verdict."""
