"""Evaluation, statistics and pictures."""

from functools import partial

from sgnutils import _moved

__getattr__ = partial(_moved.attribute, __name__)
