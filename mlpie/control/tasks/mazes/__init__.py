"""The two navigation tasks of the thesis. They need no Taichi."""
