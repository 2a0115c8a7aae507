"""The tasks of five related papers. sgnutils finds them through this package's entry points."""

from sgnutils.files import data_folder
from sgnutils.registry import Project
from sgnutils.source import LIBRARY, Source

_TASKS = ("lilgym", "text_game", "house", "doom")

DATA = data_folder(__file__)
PROJECT = Project(DATA, tuple(f"sgnrelated.{task}.results" for task in _TASKS))
SOURCE = Source("sgnrelated", *_TASKS, "envs", "published", "task", "yaml_files", stands_on=LIBRARY)
