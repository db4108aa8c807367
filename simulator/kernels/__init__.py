"""The physics in Taichi, one stage to a module. Only `simulator.backend` imports this package.

A function here works on a whole pack: its reals are vectors with one robot in each lane, or plain
numbers where a pack is one robot. Taichi 1.7 hands such vectors to LLVM whole only if they are
never negated (which `-=` does), cast, passed to `abs`, or changed in memory with `+=`. `Vec` has
its own `+=` and `-=`, which are safe.

The threads of a team divide each loop over `pack.share(...)` and then meet at `pack.sync()`. Work
whose order matters is left to the team's leader.
"""
