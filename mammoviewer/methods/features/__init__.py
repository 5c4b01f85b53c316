"""Regions and images to rows of numbers."""
