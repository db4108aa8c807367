"""Archives as JSON, for heat maps."""

from typing import Any

from mlpie.control.engine import ControlEngine
from mlpie.preference.phi import phi
from mlpie.search.engine import Readability


def heat_maps(engine: ControlEngine, taste: Readability | None = None) -> dict[str, Any]:
    """For each archive: its "axes", the "centroids" of all its cells, and its "elites".

    A cell is the part of the unit square nearest to its centroid, or of the triangle below the
    diagonal if "simplex". An elite has "cell", "reward", "size" and "place". One made of formulas
    also has "phi", and "taste" if that is given; in both, higher is more readable. The robot in a
    cell is ``engine.solution(engine.population.archives[name].elites[cell])``.
    """
    spec, maps = engine.spec, {}
    for name, archive in engine.population.archives.items():
        elites = [
            {"cell": cell, "reward": each.reward, "size": each.size, "place": archive.place(each)}
            for cell, each in archive.elites.items()
        ]
        if spec.readable and elites:
            models = [member.shown for member in archive.elites.values()]
            measures = {"phi": [phi(model) for model in models]}
            if taste:
                measures["taste"] = taste(models).tolist()
            for measure, values in measures.items():
                for elite, value in zip(elites, values, strict=True):
                    elite[measure] = value
        maps[name] = {
            "axes": [axis for each in archive.descriptors for axis in spec.axes(each)],
            "simplex": all(spec.regions[each].simplex for each in archive.descriptors),
            "centroids": archive.centroids.round(4).tolist(),
            "elites": elites,
        }
    return maps
