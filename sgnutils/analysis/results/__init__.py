"""Recorded runs and ablations, as tables and plots."""
