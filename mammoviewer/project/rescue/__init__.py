"""Rescue files: edits that could not be stored, kept until their project can take them."""
