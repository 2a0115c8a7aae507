"""lilGym (Wu et al., 2023): edit a picture until a statement is true. See docs/lilgym.md."""

from sgnutils.related._data import DataUnavailable
from sgnutils.related.lilgym._examples import Example, examples
from sgnutils.related.lilgym._pictures import Item, describe
from sgnutils.related.lilgym._programs import compile_program

__all__ = ["DataUnavailable", "Example", "Item", "compile_program", "describe", "examples"]
