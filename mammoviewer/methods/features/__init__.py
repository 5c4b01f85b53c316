"""Feature extraction from regions and images."""
