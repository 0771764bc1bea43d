"""From a recipe to its objective."""

from collections.abc import Callable
from typing import Any

from faketrace.bundle import Role
from faketrace.lab.recipe import Recipe
from faketrace.lab.training.detector import DetectorObjective
from faketrace.lab.training.diffusion import DiffusionObjective
from faketrace.lab.training.finder import FinderObjective
from faketrace.lab.training.landmarks import LandmarksObjective
from faketrace.lab.training.objective import Objective
from faketrace.lab.training.quality import QualityObjective
from faketrace.lab.training.stylemap import StylemapObjective
from faketrace.lab.training.tracer import TracerObjective

_OBJECTIVES: dict[Role, Callable[[Any, bool], Objective]] = {
    "finder": FinderObjective,
    "landmarks": LandmarksObjective,
    "detector": DetectorObjective,
    "stylemap": StylemapObjective,
    "diffusion": DiffusionObjective,
    "quality": QualityObjective,
    "tracer": TracerObjective,
}


def build_objective(recipe: Recipe, pretrained: bool) -> Objective:
    return _OBJECTIVES[recipe.role](recipe, pretrained)
