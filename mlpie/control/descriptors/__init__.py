"""Descriptors: the axes of an archive. A new one is a `Descriptor`, and its line in DESCRIPTORS."""

from mlpie.control.descriptors.base import Descriptor
from mlpie.control.descriptors.body import Build
from mlpie.control.descriptors.brain import Structure
from mlpie.control.descriptors.contact import Contact
from mlpie.control.descriptors.gait import Gait
from mlpie.control.descriptors.position import Position

DESCRIPTORS: dict[str, Descriptor] = {
    "brain": Structure(),
    "body": Build(),
    "behaviour": Gait(),
    "position": Position(),
    "contact": Contact(),
}
