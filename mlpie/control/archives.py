"""Archives as JSON, for heat maps."""

from typing import Any

from mlpie.control.engine import ControlEngine
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size


def heat_maps(engine: ControlEngine, readability: Readability = by_size) -> dict[str, Any]:
    """For each archive: its "axes", the "centroids" of all its cells, and its "elites".

    A cell is the part of the unit square nearest to its centroid, or of the triangle below the
    diagonal if "simplex". An elite has "cell", "reward", "size", "readability" and "place". The
    robot in a cell is ``engine.solution(engine.population.archives[name].elites[cell])``.
    """
    spec, maps = engine.spec, {}
    for name, archive in engine.population.archives.items():
        costs = engine.costs(readability, list(archive.elites.values())).tolist()
        maps[name] = {
            "axes": [axis for each in archive.descriptors for axis in spec.axes(each)],
            "simplex": all(spec.regions[each].simplex for each in archive.descriptors),
            "centroids": archive.centroids.round(4).tolist(),
            "elites": [
                {
                    "cell": cell,
                    "reward": member.reward,
                    "size": member.size,
                    "readability": -cost,
                    "place": archive.place(member),
                }
                for (cell, member), cost in zip(archive.elites.items(), costs, strict=True)
            ],
        }
    return maps
