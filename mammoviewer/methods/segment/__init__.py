"""Segmentation of the breast, of masses and of burned-in text."""
