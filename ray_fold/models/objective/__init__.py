"""A user's function as a model."""
