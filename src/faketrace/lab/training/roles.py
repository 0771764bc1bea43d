"""From a recipe to its objective."""

from faketrace.lab.recipe import FinderRecipe, LandmarksRecipe, Recipe
from faketrace.lab.training.detector import DetectorObjective
from faketrace.lab.training.finder import FinderObjective
from faketrace.lab.training.landmarks import LandmarksObjective
from faketrace.lab.training.objective import Objective


def build_objective(recipe: Recipe, pretrained: bool) -> Objective:
    if isinstance(recipe, FinderRecipe):
        return FinderObjective(recipe, pretrained)
    if isinstance(recipe, LandmarksRecipe):
        return LandmarksObjective(recipe, pretrained)
    return DetectorObjective(recipe, pretrained)
