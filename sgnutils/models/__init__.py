"""The networks. They know nothing of how they are trained."""
