"""MammoViewer: a desktop workstation for mammograms, for research and teaching."""

__version__ = "0.2.0"
