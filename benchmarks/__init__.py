"""Measurements of speed, memory and learning. Run them with nothing else running."""
