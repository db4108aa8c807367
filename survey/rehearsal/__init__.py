"""Simulated participants, who go through a study over real HTTP and websockets."""
