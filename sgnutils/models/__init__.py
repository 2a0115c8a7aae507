"""The agents' networks and their parts. paper.py is the paper's network."""

from sgnutils.models.odometer import Odometer
from sgnutils.models.policy import Policy

__all__ = ["Odometer", "Policy"]
