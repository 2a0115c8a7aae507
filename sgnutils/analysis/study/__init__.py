"""Whether agents compare, and whether superlatives are harder."""
