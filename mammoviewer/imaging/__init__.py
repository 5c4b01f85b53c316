"""A file becomes a Mammogram."""
