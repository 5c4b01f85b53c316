"""Searches for the features worth keeping."""
