"""The thesis's network and its training step.

A network never changes: a step returns a new one. So undo is exact, and networks can be shared.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear

HIDDEN = 100
DROPOUT = 0.25
PASSES = 10
LEARNING_RATE = 1e-3
WEIGHT_DECAY = 1e-5
_BETAS = 0.9, 0.999
_BLOCK = 32  # Rows in every product, because BLAS rounds differently for other shapes.


@dataclass(frozen=True)
class DropoutNetwork:
    """Two hidden ReLU layers with dropout, a tanh output, and the state of Adam.

    Adam is written out, because importing torch.optim takes a worker seconds.
    """

    inputs: int
    seed: int
    parameters: Tensor  # Each layer's weights and then its biases, in one vector.
    moments: tuple[Tensor, Tensor]
    steps: int = 0

    @staticmethod
    def new(inputs: int, seed: int) -> DropoutNetwork:
        """Initialised as torch.nn.Linear is."""
        generator = torch.Generator().manual_seed(seed)
        parameters = torch.cat(
            [
                (2 * torch.rand(rows * (columns + 1), generator=generator) - 1) / math.sqrt(columns)
                for rows, columns in _shapes(inputs)
            ]
        )
        return DropoutNetwork(inputs, seed, parameters, (torch.zeros_like(parameters),) * 2)

    def masks(self, count: int) -> Tensor:
        """(2, count, HIDDEN): dropout for both layers, drawn from the seed and the step alone."""
        generator = torch.Generator().manual_seed(self.seed + 7919 * (self.steps + 1))
        return (torch.rand(2, count, HIDDEN, generator=generator) >= DROPOUT) / (1 - DROPOUT)

    def predict(self, encoded: Tensor) -> Tensor:
        """(rows, PASSES). All rows pass through the same thinned networks."""
        padding = encoded.new_zeros(_BLOCK - len(encoded) % _BLOCK, self.inputs)
        masks = self.masks(PASSES)
        blocks = torch.cat([encoded, padding]).split(_BLOCK)
        passes = [self._forward(self.parameters, block[:, None], masks) for block in blocks]
        return torch.cat(passes)[: len(encoded)]

    @torch.enable_grad()
    def trained(self, pair: Tensor) -> DropoutNetwork:
        """One step of Adam on ``pair``, (2, inputs), whose first row is the preferred."""
        parameters = self.parameters.detach().requires_grad_()
        preferred, other = self._forward(parameters, pair, self.masks(2))
        (gradient,) = torch.autograd.grad(other - preferred, parameters)  # (8.1)
        gradient = gradient + WEIGHT_DECAY * self.parameters
        steps = self.steps + 1
        first = self.moments[0].lerp(gradient, 1 - _BETAS[0])
        second = self.moments[1].lerp(gradient.square(), 1 - _BETAS[1])
        scale = (second / (1 - _BETAS[1] ** steps)).sqrt() + 1e-8
        moved = self.parameters - LEARNING_RATE / (1 - _BETAS[0] ** steps) * first / scale
        return DropoutNetwork(self.inputs, self.seed, moved, (first, second), steps)

    def _forward(self, parameters: Tensor, signal: Tensor, masks: Tensor) -> Tensor:
        shapes = _shapes(self.inputs)
        parts = parameters.split([n for rows, columns in shapes for n in (rows * columns, rows)])
        for layer, mask in enumerate(masks):
            weights, biases = parts[2 * layer].view(shapes[layer]), parts[2 * layer + 1]
            signal = linear(signal, weights, biases).relu() * mask
        return ((signal * parts[4]).sum(dim=-1) + parts[5]).tanh()


def _shapes(inputs: int) -> list[tuple[int, int]]:
    return [(HIDDEN, inputs), (HIDDEN, HIDDEN), (1, HIDDEN)]
