"""The experiments, one a file. Each offers `jobs`, which run it, and `figures`, which draw it."""
