"""The public Python API. `mammoviewer/__init__.py` lists its names."""
