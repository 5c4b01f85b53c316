"""Measuring a recipe on cases that it has not seen, and showing the result."""
