"""The images on screen."""
