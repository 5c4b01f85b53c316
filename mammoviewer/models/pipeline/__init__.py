"""Recipes made of separate steps: describe a region by features, then classify the features."""
