"""The usual size of each thing. A scale of 10 multiplies them all."""

from pathlib import Path

ROWS = 1_000
ANSWERS = 25  # Of a run, and of each participant.
PARTICIPANTS = 100
SEEDS = 3  # Of a job.
ROBOT_EVALUATIONS = 256
ROBOTS = 64  # Simulated at once.
BOTS = 1

TABLE, TARGET = Path("houses.csv"), "price"  # In the working folder.
