"""Voxel robots on the simulator."""
