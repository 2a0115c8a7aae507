"""Evaluation, statistics and pictures."""
