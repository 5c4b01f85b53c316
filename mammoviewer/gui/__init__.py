"""Windows, canvas, tools, panels and background jobs: the only importer of Qt."""
