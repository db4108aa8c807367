"""EvoGym's physical constants, with lengths in voxels.

EvoGym measures length in units of ten voxels. Every constant that has a length in it is therefore
ten times EvoGym's figure here, and the terrain's cells fall on whole numbers. Masses are 1, so a
force is also an acceleration.
"""

from enum import IntEnum


class Voxel(IntEnum):
    """The codes of a voxel grid."""

    EMPTY = 0
    RIGID = 1
    SOFT = 2
    HORIZONTAL = 3  # an actuator that drives its top and bottom sides
    VERTICAL = 4  # an actuator that drives its left and right sides
    FIXED = 5


# Observations and rewards are in EvoGym's unit of length.
UNITS_PER_VOXEL = 0.1

SUBSTEP = 1e-4
SUBSTEPS_PER_STEP = 30
STEPS_PER_SECOND = 50  # the conventional clock of control steps; the physics does not use it

GRAVITY = 1100.0
DRAG = 0.1

# Stiffness by voxel code.
SIDE_STIFFNESS = (0.0, 3e8 / 3.5, 5e7, 6e7, 6e7, 3e8 / 3.5)
DIAGONAL_STIFFNESS = (0.0, 3e8 / 7, 1.25e7, 3e7, 3e7, 3e8 / 7)
# Each substep, a spring's rest length is its present length moved this share towards its goal.
RELAXATION = 0.006

# An action is a side's goal length. A brain's output, in [-1, 1], spans the range.
SHORTEST_ACTION, LONGEST_ACTION = 0.6, 1.6
NEUTRAL_ACTION, ACTION_AMPLITUDE = 1.1, 0.5

# Past its strain limit, each end of a spring is moved by this share of the excess.
STRAIN_LIMIT, STRAIN_CORRECTION = 0.25, 0.4
RIGID_STRAIN_LIMIT, RIGID_STRAIN_CORRECTION = 0.03, 0.25

CONTACT_STIFFNESS = 2.1e6
CONTACT_DEPTH_OFFSET = 0.05  # a touch pushes as if it were already this deep
CONTACT_DAMPING = 140.0
FRICTION_COEFFICIENT = 0.2
FRICTION_GAIN = 1200.0
PARALLEL_CROSS_PRODUCT = 1e-2  # two sides whose cross product is smaller do not cross

# The endless plane y = 0, below all terrain.
PLANE_STIFFNESS = 1.4e7
PLANE_FRICTION = 2.0  # the most friction for each unit of normal force
PLANE_GRIP = 0.002  # how fast friction saturates, for each unit of normal force times speed

# A point that covers half a voxel in one substep is beyond what the model can represent.
BLOW_UP_SPEED = 0.5 / SUBSTEP


# Spiking neurons.
TICKS_PER_SECOND = 1000
TICKS = TICKS_PER_SECOND // STEPS_PER_SECOND
TRAIN_SCALE = float(1 << TICKS)  # a message is a train over this, which single precision holds
SLOWEST, FASTEST = 5.0, 50.0  # spikes a second, for the ends of a value's range
BLOCK = 8  # neurons that tick side by side
STATES = 4  # of a block: potentials, thresholds, homeostatic terms, and the thresholds' ceilings
