"""The environments that come with names for what they observe and do.

They are described here, so that a spec or a page makes no environment, and needs no MuJoCo.
"""

import re
from typing import NamedTuple

from mlpie.control.tasks.gym.actions import Actions, Continuous, Discrete
from mlpie.control.tasks.gym.observations import Layout

Words = dict[str, str]  # From names to what they mean.


class Description(NamedTuple):
    observations: Words  # The first so many of the environment's.
    outputs: Words
    actions: Actions
    steps: int  # Its time limit or, if it is not ``limited``, the length of a random episode.
    step_seconds: float  # Of CPU time.
    lasting: float = 1.0  # The share of those steps that a bred controller typically survives.
    parameters: tuple[str, ...] = ("mass",)  # What a test of robustness may change.
    feet: tuple[str, ...] = ()  # Geoms of a MuJoCo model.
    layout: Layout = ()
    size: int = 0  # Of its flattened observation, if that has more than the ``observations``.
    limited: bool = True
    fingerprint: str = ""  # Of how one that is not listed here behaves, if it keeps to its seed.


def _torques(joints: Words, limit: float = 1.0, what: str = "torque") -> tuple[Words, Actions]:
    outputs = {f"{name}_{what}": f"the {what} on {joint}" for name, joint in joints.items()}
    ranges = ((-limit, limit),) * len(joints)
    return outputs, Continuous(ranges=ranges, shape=(len(joints),), dtype="float32")


def _choice(size: int, **outputs: str) -> tuple[Words, Actions]:
    return outputs, Discrete(choices=(range(size),), shape=(), dtype="int64")


def _each(name: str, meaning: str, parts: Words) -> Words:
    return {name.format(key): meaning.format(words) for key, words in parts.items()}


def _angles(parts: Words) -> Words:
    return _each("{}_angle", "the angle of {}, in radians", parts)


def _spins(parts: Words) -> Words:
    return _each("{}_spin", "how fast {} turns, in radians a second", parts)


def _sines(parts: Words) -> Words:
    return _each("{}_sine", "the sine of the angle of {}", parts)


def _cosines(parts: Words) -> Words:
    return _each("{}_cosine", "the cosine of the angle of {}", parts)


def _the(*names: str) -> Words:
    return {name: f"the {name.replace('_', ' ')}" for name in names}


def _velocities(part: str, **ways: str) -> Words:
    return _each("velocity_{}", f"how fast {part} moves {{}}, in metres a second", ways)


def _upright(joints: Words, seconds: float, lasting: float, *feet: str) -> Description:
    """A robot in a vertical plane."""
    parts = _the("torso") | joints
    velocities = _velocities("the torso", x="forwards", z="upwards")
    observations = _HEIGHT | _angles(parts) | velocities | _spins(parts)
    return Description(observations, *_torques(joints), 1000, seconds, lasting, WALKING, feet)


def _ant_legs(*legs: str) -> Words:
    return _the(*(f"{leg}_{joint}" for leg in legs for joint in ("hip", "ankle")))


_HEIGHT = {"height": "the height of the torso, in metres"}
_CART, _POLE = _the("cart"), _the("pole")
_POSITION = {"cart_position": "how far the cart is to the right of the middle, in metres"}
_VELOCITY = {"cart_velocity": "how fast the cart moves to the right, in metres a second"}
_CAR = {
    "position": "how far the car is to the right; the valley is at −0.5 and the goal near 0.5",
    "velocity": "how far the car moves to the right in a step",
}
_POLES = {"lower": "the lower pole", "upper": "the upper pole against the lower"}
_SHOULDER, _ELBOW = _the("shoulder"), _the("elbow")
_ARM = _SHOULDER | _ELBOW
_AXES = {"x": "x", "y": "y"}
_ROTORS = {"front": "the front joint", "back": "the back joint"}
_LEG = ("thigh", "leg", "foot")
_ANT_LEGS = ("front_left", "back_left", "back_right", "front_right")  # With x forwards.
_FIRST_ANT_LEGS = ("front_left", "front_right", "back_left", "back_right")
_ANT = _ant_legs(*_ANT_LEGS)
WALKING = ("mass", "friction")

CLASSIC = {
    "CartPole-v1": Description(
        _POSITION | _VELOCITY | _angles(_POLE) | _spins(_POLE),
        *_choice(2, push_right="the cart is pushed to the right"),
        500,
        6e-6,
        0.2,
        ("gravity", "force_mag"),
    ),
    "MountainCar-v0": Description(
        _CAR,
        *_choice(3, left="the car drives left", coast="it coasts", right="it drives right"),
        200,
        9e-6,
        parameters=("force", "gravity"),
    ),
    "MountainCarContinuous-v0": Description(
        _CAR, *_torques(_the("car"), 1, "force"), 999, 3e-6, 0.7, ("power",)
    ),
    "Pendulum-v1": Description(
        _cosines(_POLE) | _sines(_POLE) | _spins(_POLE),
        *_torques(_POLE, 2),
        200,
        9e-6,
        1.0,
        ("m", "l"),
    ),
    "Acrobot-v1": Description(
        _cosines(_SHOULDER) | _sines(_SHOULDER) | _cosines(_ELBOW) | _sines(_ELBOW) | _spins(_ARM),
        *_choice(3, back="the torque is −1", rest="the torque is 0", forth="the torque is 1"),
        500,
        29e-6,
        0.5,
        ("LINK_MASS_2",),
    ),
}

MUJOCO = {
    "InvertedPendulum-v5": Description(
        _POSITION | _angles(_POLE) | _VELOCITY | _spins(_POLE),
        *_torques(_CART, 3, "force"),
        1000,
        22e-6,
        0.1,
    ),
    "InvertedDoublePendulum-v5": Description(
        _POSITION
        | _sines(_POLES)
        | _cosines(_POLES)
        | _VELOCITY
        | _spins(_POLES)
        | {"rail_force": "the force of the rail's end on the cart, in newtons"},
        *_torques(_CART, 1, "force"),
        1000,
        56e-6,
        0.04,
    ),
    "Reacher-v5": Description(
        _cosines(_ARM)
        | _sines(_ARM)
        | _each("target_{}", "the {} of the target, in metres", _AXES)
        | _spins(_ARM)
        | _each("miss_{}", "the fingertip's {} less the target's, in metres", _AXES),
        *_torques(_ARM),
        50,
        29e-6,
    ),
    "Swimmer-v5": Description(
        _angles(_the("head") | _ROTORS)
        | _velocities("the head", x="forwards", y="to the left")
        | _spins(_the("head") | _ROTORS),
        *_torques(_ROTORS),
        1000,
        44e-6,
    ),
    "Hopper-v5": _upright(_the(*_LEG), 70e-6, 0.4, "foot_geom"),
    "Walker2d-v5": _upright(
        _the(*(f"{side}_{joint}" for side in ("right", "left") for joint in _LEG)),
        77e-6,
        0.4,
        "foot_geom",
        "foot_left_geom",
    ),
    "HalfCheetah-v5": _upright(
        _the(*(f"{end}_{part}" for end in ("back", "front") for part in ("thigh", "shin", "foot"))),
        27e-6,
        1.0,
        "bfoot",
        "ffoot",
    ),
    # Its 78 contact forces are left out, as in the thesis.
    "Ant-v5": Description(
        _HEIGHT
        | _each(
            "tilt_{}", "the {} of the torso's orientation, a quaternion", {k: k for k in "wxyz"}
        )
        | _angles(_ANT)
        | _velocities("the torso", x="forwards", y="to the left", z="upwards")
        | _each("spin_{}", "how fast the torso turns about its {} axis", {k: k for k in "xyz"})
        | _spins(_ANT),
        *_torques(_ant_legs(_ANT_LEGS[3], *_ANT_LEGS[:3])),
        1000,
        153e-6,
        parameters=WALKING,
        size=105,
    ),
}

CATALOGUE = CLASSIC | MUJOCO


def as_in_first_release(found: Description) -> Description:
    """What the controllers that release 0.1 stored take an environment to be."""
    if isinstance(found.actions, Continuous):
        found = found._replace(actions=found.actions.closed())
    if found.outputs == CATALOGUE["Ant-v5"].outputs:
        then = dict(zip(_ANT_LEGS, _FIRST_ANT_LEGS, strict=True))

        def renamed(words: Words) -> Words:
            legs = "|".join(then)
            return {re.sub(legs, lambda leg: then[leg[0]], name): words[name] for name in words}

        found = found._replace(
            observations=renamed(found.observations), outputs=renamed(found.outputs)
        )
    return found if found.limited else found._replace(steps=1000, limited=True)
