"""The controller problem: tasks, bodies, brains and descriptors, under any algorithm."""
