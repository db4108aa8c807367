"""Formula programs, interpreted, so that a new formula never compiles anything."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.architectures import Wiring
from simulator.brains.base import Brain, Encoding, Think
from simulator.errors import InputError
from simulator.program import OPERATIONS, Program, operands

if TYPE_CHECKING:
    from simulator.kernels.control import Mind

LOAD = -1  # the code that fetches an input; an operation's code is its place in OPERATIONS


@dataclass(frozen=True, eq=False)
class Formulas(Brain):
    """Each output is the tanh of a value of the program, or 0 if that is not a number."""

    program: Program

    def encode(self, wiring: Wiring) -> Encoding:
        """Give each live value a row of the memory, with a column for each unit."""
        program = self.program
        if (program.inputs, len(program.outputs)) != (wiring.inputs, wiring.outputs):
            raise InputError(
                f"the program has {program.inputs} inputs and {len(program.outputs)} outputs; "
                f"this architecture has {wiring.inputs} and {wiring.outputs}"
            )
        live = program.live_values()
        place = {value: row * wiring.units for row, value in enumerate(live)}
        memory = np.zeros((len(live), wiring.units))
        codes, steps = list(OPERATIONS), []
        for row, value in enumerate(live):
            if value < program.inputs:
                steps += [LOAD, place[value], value, 0]
            elif value < program.first_result:
                memory[row] = program.constants[value - program.inputs]
            else:
                instruction = program.instructions[value - program.first_result]
                reads = [place[operand] for operand in operands(instruction)]
                steps += [codes.index(instruction.operation), place[value], reads[0], reads[-1]]
        outputs = [place[value] for value in program.outputs]
        return Encoding(code=[len(steps) // 4, *outputs, *steps], memory=memory)

    @staticmethod
    def kernel(ti: Any) -> Think:
        operations = list(enumerate(operation.apply for operation in OPERATIONS.values()))

        def think(mind: Mind) -> None:
            # Units are the inner loop, so that they share the cost of choosing the operation.
            for number in range(mind.code[0]):
                step = mind.code.after(1 + mind.outputs + 4 * number)
                wanted = step[0]
                result = mind.memory.after(step[1])
                first, second = mind.memory.after(step[2]), mind.memory.after(step[3])
                if wanted == LOAD:
                    for unit in range(mind.first_unit, mind.end_unit):
                        result[unit] = mind.input(unit, step[2])
                for code, apply in ti.static(operations):
                    if wanted == code:
                        for unit in range(mind.first_unit, mind.end_unit):
                            result[unit] = apply(ti, first[unit], second[unit])
            for output in range(mind.outputs):
                values = mind.memory.after(mind.code[1 + output])
                for unit in range(mind.first_unit, mind.end_unit):
                    mind.output(unit)[output] = ti.tanh(values[unit])

        return think
