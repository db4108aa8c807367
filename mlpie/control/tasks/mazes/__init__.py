"""The two navigation tasks of the thesis (10.4.1). They need no Taichi."""
