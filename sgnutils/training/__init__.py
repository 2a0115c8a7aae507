"""Agents of any task: their settings, training, scores and records. And the room's recipes."""
