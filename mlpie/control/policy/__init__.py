"""Controllers, and what runs them, as modules that a download copies whole.

A controller is a function ``act(inputs, memory)``. ``inputs`` has the shape (inputs,), or
(inputs, units) where many units think at once, and the result has an entry for each output in
the same way. ``memory`` is a dict that is empty at the start of an episode. In a voxel robot it
is given the "time" in seconds.

These modules import only NumPy and the standard library, run in Python 3.7, and share no name
with a module that they can meet in one file.
"""
