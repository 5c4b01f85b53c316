"""The maths, on plain arrays."""
