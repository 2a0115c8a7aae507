"""lilGym (Wu et al., 2023): edit a picture until a statement is true. See docs/lilgym.md."""

from sgnrelated.lilgym.data import Example, examples
from sgnrelated.lilgym.pictures import Item, describe
from sgnrelated.lilgym.programs import compile_program
from sgnutils.files import DataUnavailable

__all__ = ["DataUnavailable", "Example", "Item", "compile_program", "describe", "examples"]
