"""A recipe says what an agent in the room may learn from, and sets that learning up."""

from sgnutils.training.recipes.hindsight import HindsightRecipe
from sgnutils.training.recipes.object_centric import ObjectCentricRecipe
from sgnutils.training.recipes.paper import Recipe
from sgnutils.training.recipes.supervised import SupervisedRecipe
from sgnutils.training.settings import Settings


def recipe_of(settings: Settings) -> Recipe:
    """The one that allows all that these settings use."""
    recipes = ObjectCentricRecipe, SupervisedRecipe, HindsightRecipe, Recipe
    return next(recipe(settings) for recipe in recipes if recipe.is_needed_by(settings))
