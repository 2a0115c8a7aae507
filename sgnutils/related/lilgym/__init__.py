"""lilGym (Wu et al., 2023): edit a picture until a statement is true. See docs/lilgym.md."""

from sgnutils.files import DataUnavailable
from sgnutils.related.lilgym.data import Example, examples
from sgnutils.related.lilgym.pictures import Item, describe
from sgnutils.related.lilgym.programs import compile_program

__all__ = ["DataUnavailable", "Example", "Item", "compile_program", "describe", "examples"]
