"""The feature cache under its earlier name."""

from mammoviewer.project.feature_cache import cached, purge_features

__all__ = ["cached", "purge_features"]
