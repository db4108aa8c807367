"""An app with one background task, which holds the interpreter as a Taichi kernel does."""
